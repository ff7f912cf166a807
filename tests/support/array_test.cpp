#include "support/array.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/error.h"
#include "support/half.h"

namespace dojo {
namespace {

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    if (const float value = from_f16(bits); !std::isnan(value)) {
      ASSERT_EQ(to_f16(value), bits);
    }
    if (const float value = from_bf16(bits); !std::isnan(value)) {
      ASSERT_EQ(to_bf16(value), bits);
    }
  }
}

TEST(Half, RoundsOnceToNearestEven) {
  EXPECT_EQ(to_f16(1), 0x3C00);
  EXPECT_EQ(round_to_type(2049, Type::F16), 2048);
  EXPECT_EQ(round_to_type(2051, Type::F16), 2052);
  EXPECT_EQ(round_to_type(2049 + 1e-9, Type::F16), 2050);
  EXPECT_EQ(round_to_type(257, Type::BF16), 256);
  EXPECT_EQ(round_to_type(259, Type::BF16), 260);
}

TEST(Half, OverflowsUnderflowsAndKeepsNan) {
  EXPECT_EQ(round_to_type(65519, Type::F16), 65504);
  EXPECT_EQ(round_to_type(65520, Type::F16), INFINITY);
  EXPECT_EQ(round_to_type(-1e300, Type::BF16), -INFINITY);
  EXPECT_EQ(round_to_type(0x1p-25, Type::F16), 0);
  EXPECT_EQ(round_to_type(0x1.1p-25, Type::F16), 0x1p-24);
  EXPECT_TRUE(std::isnan(round_to_type(NAN, Type::F16)));
  EXPECT_TRUE(std::isnan(round_to_type(NAN, Type::BF16)));
}

TEST(Array, StoresWrapIntegersAndSaturateFloats) {
  const Array array(Type::I8, {3});
  array.set_integer(0, 200);
  array.set_real(1, 200.0);
  array.set_real(2, NAN);
  EXPECT_EQ(array.integer(0), -56);
  EXPECT_EQ(array.integer(1), 127);
  EXPECT_EQ(array.integer(2), 0);
}

TEST(Array, CopiesShareElementsAndClonesDoNot) {
  const Array array(Type::F32, {});
  array.set_real(0, 1);
  const Array clone = array.clone();
  Array(array).set_real(0, 2);
  EXPECT_EQ(array.real(0), 2);
  EXPECT_EQ(clone.real(0), 1);
}

TEST(Array, RefusesImpossibleShapes) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  EXPECT_THROW(Array(Type::F32, {-1}), Error);
  EXPECT_THROW(Array(Type::F32, {kHuge, kHuge}), Error);
  EXPECT_EQ(Array(Type::F32, {kHuge, kHuge, 0}).bytes(), 0);
}

}  // namespace
}  // namespace dojo
