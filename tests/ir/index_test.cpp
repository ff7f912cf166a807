#include "core/ir/index.h"

#include <limits>

#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "support/expect_error.h"

namespace dojo {
namespace {

const Index i = Index::variable("i");
const Index j = Index::variable("j");
const Index n = Index::variable("n");

TEST(Index, EqualPolynomialsAreEqual) {
  EXPECT_EQ((i + 1) - i, 1);
  EXPECT_EQ((i + j) * (i - j), (i * i) - (j * j));
  EXPECT_EQ(i * 0, 0);
}

TEST(Index, DivisionRoundsDownAndGivesZeroForZero) {
  EXPECT_EQ(floor_div(Index(-7), Index(2)), -4);
  EXPECT_EQ(floor_mod(Index(-1), Index(4)), 3);
  EXPECT_EQ(floor_mod(Index(7), Index(-2)), -1);
  EXPECT_EQ(floor_div(i, 0), 0);
  EXPECT_EQ(floor_mod(i, 0), 0);
  EXPECT_EQ(evaluate(floor_div(n, n), {{"n", 0}}), 0);
}

TEST(Index, QuotientsAndRemaindersAreCanonical) {
  EXPECT_EQ(floor_div((i * 4) + 5, 4), i + 1);
  EXPECT_EQ(floor_div((i * 2) + 1, 4), floor_div(i, 2));
  EXPECT_EQ(floor_div(floor_div(i, 2), 3), floor_div(i, 6));
  EXPECT_EQ(floor_mod((i * 4) + j - 1, 4), floor_mod(j + 3, 4));
}

TEST(Index, MinAndMaxAreFlatAndSorted) {
  EXPECT_EQ(min(min(i, j), n), min(n, min(j, i)));
  EXPECT_EQ(min(i + 2, i), i);
  EXPECT_EQ(max(1 - min(i, j), 1 - i), max(1 - i, 1 - j));
}

TEST(Index, ArithmeticStaysOutsideAClampOnData) {
  const Index clamped = min(to_index(load({"n"}, Type::I64)), 2);
  EXPECT_EQ(to_text(ceil_div(clamped, 4)), "(min(2, n) + 3) // 4");
  EXPECT_EQ(to_text(min(clamped + i, 4)), "min(4, i + min(2, n))");
}

TEST(Index, CanonicalFormsKeepTheValue) {
  const auto formula = []<class Number>(const Number& a, const Number& b, std::int64_t c,
                                        std::int64_t d) {
    using std::max;
    using std::min;

    const Number least = min(a * c, b + 3);
    return std::vector<Number>{floor_div((a * c) + (b * 6) - 5, Number(d)),
                               floor_mod((a * c) - b + 7, Number(d)),
                               floor_div(floor_div(a + 1, Number(c)) + 2, Number(d)),
                               floor_div(1 - least, Number(d)), max(least * d, a)};
  };
  for (const std::int64_t c : {-4, -1, 0, 2, 3}) {
    for (const std::int64_t d : {-3, 0, 1, 4, 6}) {
      const std::vector<Index> symbolic = formula(i, j, c, d);
      for (std::int64_t a = -7; a <= 7; ++a) {
        const std::int64_t b = 2 - (a * a % 5);
        const std::vector<std::int64_t> expected = formula(a, b, c, d);
        for (std::size_t which = 0; which < symbolic.size(); ++which) {
          ASSERT_EQ(evaluate(symbolic[which], {{"i", a}, {"j", b}}), expected[which]) << which;
        }
      }
    }
  }
}

TEST(Index, OverflowIsNeverSilent) {
  const std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  EXPECT_THAT([&] { return (i * largest) + i; }, FailsWith("overflows 64 bits"));
  EXPECT_EQ(evaluate(n * n, {{"n", largest}}), std::nullopt);
  EXPECT_EQ(evaluate(n + i, {{"n", 1}}), std::nullopt);
}

TEST(Index, StridesAndExactDivision) {
  EXPECT_EQ(stride_of((n * i) + (i * 2) + j, "i"), n + 2);
  EXPECT_EQ(stride_of(j, "i"), 0);
  EXPECT_EQ(stride_of(i * i, "i"), std::nullopt);
  EXPECT_EQ(stride_of(floor_div(i, 2), "i"), std::nullopt);
  EXPECT_EQ(divide_exactly((n * n) - 1, n + 1), n - 1);
  EXPECT_EQ(divide_exactly((n * n) + 1, n + 1), std::nullopt);
}

TEST(Index, AFlatOffsetUndoesAMerge) {
  EXPECT_EQ(flat_offset({floor_div(i, n), floor_mod(i, n)}, {j, n}), i);
  EXPECT_EQ(flat_offset({i, j}, {5, n}), (i * n) + j);
}

TEST(Range, CountsItsValuesInEitherDirection) {
  EXPECT_EQ((Range{"i", 1, 8, 3}.extent()), 3);
  EXPECT_EQ((Range{"i", n - 1, -1, -1}.extent()), n);
  EXPECT_LE((Range{"i", 5, 2, 2}.extent().as_constant().value()), 0);
}

Expr element(const Index& subscript) { return load({"x", {subscript}}, Type::F32); }

TEST(Expr, ConstantsFoldAsTheyWouldRun) {
  EXPECT_TRUE(is_constant(cast(Type::I8, integer_constant(200, Type::I32)), -56));
  EXPECT_TRUE(is_constant(cast(Type::U8, real_constant(1e9, Type::F32)), 255));
  EXPECT_TRUE(is_constant(
      cast(Type::I32, real_constant(std::numeric_limits<double>::quiet_NaN(), Type::F64)), 0));
  EXPECT_EQ(cast(Type::F32, element(i)), element(i));
}

TEST(Expr, IndexArithmeticIsOneValueUnlessItCouldWrap) {
  EXPECT_EQ(as_index(operate(Op::Sub, {index_value(i + n), index_value(n)})), i);
  EXPECT_EQ(as_index(operate(Op::Mul, {index_value(i), index_value(std::int64_t{1} << 60)})),
            std::nullopt);
}

TEST(Expr, AnIndexSeesIntoTheDataThatItReads) {
  const Index read = to_index(load({"at", {i}}, Type::I32));
  EXPECT_TRUE(reads_data(read + 1));
  EXPECT_EQ(variables_of(read), Names{"i"});
  EXPECT_EQ(buffers_read(element(read)), (Names{"at", "x"}));
  EXPECT_EQ(substitute(read, {{"i", j}}), to_index(load({"at", {j}}, Type::I32)));
}

TEST(Expr, SubstitutionCapturesNoIndex) {
  const Expr sum = reduce(Reduction::Sum, {{"j", 0, n}}, element(i + j));
  EXPECT_EQ(variables_of(sum), (Names{"i", "n"}));
  EXPECT_EQ(substitute(sum, {{"j", 3}}), sum);
  EXPECT_EQ(substitute(sum, {{"i", j}}),
            reduce(Reduction::Sum, {{"j_2", 0, n}}, element(j + Index::variable("j_2"))));
}

}  // namespace
}  // namespace dojo
