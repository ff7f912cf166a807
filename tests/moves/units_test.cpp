// The moves for matrix units: take_out_zero_point, split_floats, group_terms and tensorise.
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

constexpr const char* kOffsetProduct =
    "kernel k(a: u8[M, K], b: i8[K, N], z: u8) -> c: i32[M, N]:\n"
    "    c[i, j] = sum[k]((a[i, k] - z) * b[k, j])\n";

TEST(TakeOutZeroPoint, LeavesAPlainByteOfEitherSign) {
  EXPECT_THAT(after(kOffsetProduct, {"take_out_zero_point c a u8"}),
              Shows({"b.total[j] = sum[k](b[k, j])", "- z * b.total[j]"}));
  EXPECT_THAT(after(kOffsetProduct, {"take_out_zero_point c a i8"}), HasSubstr("128"));
  EXPECT_THAT(refusal(kOffsetProduct, {"take_out_zero_point c b i8"}), HasSubstr("no zero point"));
}

TEST(GroupTerms, PadsTheLastGroupAndRefusesWhatMayNotFit) {
  EXPECT_THAT(after(kOffsetProduct, {"group_terms c k pmaddwd"}),
              Shows({"b.terms: i8", "if k < K else 0", "a.terms: i16"}));
  EXPECT_THAT(refusal(kOffsetProduct, {"group_terms c k vpdpbusd"}), HasSubstr("fit u8 and i8"));
  EXPECT_THAT(refusal(kOffsetProduct, {"group_terms c k amx"}), HasSubstr("the units are"));
}

TEST(GroupTerms, StoresARowOnceForTheTapsThatSlideAlongIt) {
  EXPECT_THAT(after("kernel k(x: u8[3, 20], w: i8[3, 7, 8]) -> y: i32[10, 8]:\n"
                    "    y[p, f] = sum[c, s]((x[c, 2 * p + s - 3] if 3 <= 2 * p + s < 23 else 0)"
                    " * w[c, s, f])\n",
                    {"group_terms y s vpdpbusd"}),
              HasSubstr("x.terms: u8[3, 26]"));
}

constexpr const char* kFloatProduct =
    "kernel k(a: f32[M, K], b: f32[K, N]) -> c: f32[M, N]:\n"
    "    c[i, j] = sum[k](a[i, k] * b[k, j])\n";

TEST(GroupTerms, TakesFloatsOnlyIfTheyAreRoundedAlready) {
  EXPECT_THAT(refusal(kFloatProduct, {"group_terms c k bfdot"}), HasSubstr("fit 16 bits"));
  EXPECT_THAT(after("kernel k(a: f32[M, 8], b: bf16[8, N]) -> c: f32[M, N]:\n"
                    "    c[i, j] = sum[k](bf16(a[i, k]) * b[k, j])\n",
                    {"group_terms c k bfdot"}),
              Shows({"a.terms: bf16[M, 8]", "k.term in 0..2"}));
}

TEST(SplitFloats, KeepsThePlainStatementForWildValues) {
  EXPECT_THAT(after(kFloatProduct, {"split_floats c"}),
              Shows({"if max(a.wild, b.wild) == 0:", "a.parts: bf16[3, M,",
                     "other_part in 2 - part..3", "as c.direct"}));
  EXPECT_THAT(refusal(kOffsetProduct, {"split_floats c"}), HasSubstr("products of f32"));
}

TEST(Tensorise, MarksOnlyWhatTheUnitDoes) {
  const auto schedule = [](const std::string& last) {
    return std::vector<std::string>{"take_out_zero_point c a u8", "group_terms c k vpdpbusd",
                                    "open", last};
  };
  EXPECT_THAT(after(kOffsetProduct, schedule("tensorise c.k.term vpdpbusd")),
              HasSubstr("for c.k.term in 0..4 unit(vpdpbusd):"));
  EXPECT_THAT(refusal(kOffsetProduct, schedule("tensorise c.k.term sdot")), HasSubstr("i8 and i8"));
  EXPECT_THAT(refusal(kOffsetProduct, schedule("tensorise c.k vpdpbusd")),
              HasSubstr("takes 4 terms"));
}

}  // namespace
}  // namespace dojo::moves_test
