#include "core/analysis/facts.h"

#include <gtest/gtest.h>

#include "frontend/notation/read.h"

namespace dojo {
namespace {

const Index i = Index::variable("i");
const Index j = Index::variable("j");
const Index n = Index::variable("N");
const Index m = Index::variable("M");

Facts sizes() { return Facts().given_nonnegative(n).given_nonnegative(m); }

/// Inside a loop over N that was split by 6.
Facts tiled() { return sizes().inside({{"i", 0, ceil_div(n, 6)}, {"j", 0, min(6, n - (i * 6))}}); }

TEST(Facts, HoldOnEntry) {
  const Facts facts(read_program("kernel k(x: f32[N - 2], z: f32[M]):\n    require M < 9\n"));
  EXPECT_TRUE(facts.proves_at_most(2, n));
  EXPECT_FALSE(facts.proves_at_most(3, n));
  EXPECT_EQ(facts.constant_upper_bound(m), 8);
  EXPECT_EQ(facts.constant_upper_bound(n), std::nullopt);
}

TEST(Facts, ProveThroughMinAndQuotients) {
  EXPECT_TRUE(tiled().proves_at_most((i * 6) + j + 1, n));
  EXPECT_FALSE(tiled().proves_at_most((i * 6) + j + 2, n));
  EXPECT_TRUE(sizes().proves_equal((floor_div(n, 4) * 4) + floor_mod(n, 4), n));
}

TEST(Facts, ProveWithProductsOfSizes) {
  const Facts nest = sizes().inside({{"i", 0, n}, {"j", 0, m}});
  EXPECT_TRUE(nest.proves_at_most((i * m) + j + 1, n * m));
  EXPECT_FALSE(nest.proves_at_most((i * n) + j + 1, n * m));
  const Facts merged = sizes().inside(Range{"i", 0, n * m});
  EXPECT_TRUE(merged.proves_at_most(floor_div(i, m) + 1, n));
  EXPECT_TRUE(merged.proves_at_most(floor_mod(i, m) + 1, m));
}

TEST(Facts, RememberThatADivisorMayBeZero) {
  EXPECT_FALSE(sizes().proves_at_most(floor_mod(n, m) + 1, m));
  EXPECT_FALSE(sizes().proves_equal((floor_div(n, m) * m) + floor_mod(n, m), n));
}

TEST(Facts, KnowTheStepAndDirection) {
  const Facts down = sizes().inside(Range{"i", 9, 0, -4});
  EXPECT_TRUE(down.proves_equal(floor_mod(i, 4), 1));
  EXPECT_EQ(down.upper_bound(i, {"i"}), 9);
  EXPECT_EQ(down.lower_bound(i, {"i"}), 1);
  EXPECT_FALSE(sizes().inside(Range{"i", n, n}).is_possible());
}

TEST(Facts, LearnFromEitherSideOfACondition) {
  const Expr is_first = operate(Op::Equal, {index_value(i), index_value(0)});
  const Facts loop = sizes().inside(Range{"i", 0, n});
  EXPECT_TRUE(loop.given(is_first).proves_equal(i, 0));
  EXPECT_TRUE(loop.given(is_first, false).proves_nonnegative(i - 1));
  EXPECT_FALSE(loop.proves(is_first) || loop.proves(is_first, false));
}

TEST(Facts, TrustNothingOfDataButItsType) {
  const Index count = to_index(load({"count", {}}, Type::I32));
  EXPECT_FALSE(sizes().inside(Range{"i", 0, count}).proves_at_most(i, count));
  EXPECT_EQ(sizes().upper_bound(count, {}), std::nullopt);
  EXPECT_EQ(sizes().upper_bound(min(count, n), {}), n);
  EXPECT_EQ(sizes().constant_upper_bound(to_index(load({"byte", {}}, Type::U8))), 255);
}

TEST(Facts, BoundATile) {
  const Index last = tiled().upper_bound((i * 6) + j, {"j"}).value();
  EXPECT_TRUE(sizes().proves_equal(last, min((i * 6) + 5, n - 1)));
  EXPECT_EQ(tiled().lower_bound((i * 6) + j, {"j"}), i * 6);
  EXPECT_EQ(tiled().constant_upper_bound(j), 5);
}

TEST(Facts, GiveNoBoundThatAnUnknownSignCouldBreak) {
  const Facts loop = sizes().inside(Range{"i", -3, n});
  EXPECT_EQ(loop.upper_bound(i * i, {"i"}), std::nullopt);
  EXPECT_EQ(loop.upper_bound(i * j, {"i"}), std::nullopt);
}

TEST(Facts, SimplifyAwayCasesThatCannotArise) {
  EXPECT_EQ(tiled().simplify(floor_div((i * 6) + j, 6)), i);
  EXPECT_EQ(tiled().simplify(max(j, 0) + min(j, n)), j * 2);
  EXPECT_EQ(tiled().simplify(min(j, 3)), min(j, 3));
}

}  // namespace
}  // namespace dojo
