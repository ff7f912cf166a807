#include "core/interpreter/reference/reference.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "frontend/notation/read.h"

namespace dojo::reference {
namespace {

constexpr std::int64_t kPlenty = 1'000'000'000;

/// A kernel of fixed sizes whose arrays hold values from -1 to 1.
struct Case {
  Program program;
  Arguments arguments;

  explicit Case(const std::string& text, unsigned seed = 1) : program(read_program(text)) {
    std::mt19937 random(seed);
    for (const Parameter& parameter : program.parameters) {
      std::vector<std::int64_t> shape;
      for (const Index& dimension : parameter.buffer.shape) {
        shape.push_back(dimension.constant_term());
      }
      const Array array(parameter.buffer.type, shape);
      for (std::int64_t i = 0; parameter.role != Role::Result && i < array.count(); ++i) {
        array.set_real(i, (static_cast<double>(random()) * 0x1p-31) - 1);
      }
      arguments.arrays[parameter.buffer.name] = array;
    }
  }

  const Array& operator[](const std::string& name) const { return arguments.arrays.at(name); }
};

Estimate read(Reference& reference, std::int64_t position = 0) {
  const auto run = std::make_unique<Run>();
  EXPECT_TRUE(reference.read("y", {.first = position}, kPlenty, *run));
  return run->get(0);
}

Estimate result_of(const Case& kernel) {
  Reference reference(kernel.program, kernel.arguments, kPlenty);
  return read(reference);
}

bool admits(const Estimate& estimate, double value) {
  return std::abs(value - estimate.real) <= estimate.error;
}

float chain(const std::vector<float>& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0F);
}

TEST(Reference, MixedProductsPassInAnyOrderButNotWithOneDropped) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Case dot("kernel f(a: f32[4608], b: f32[4608]) -> y: f32:\n  y = sum[i](a[i] * b[i])\n",
                   seed);
    const Estimate expected = result_of(dot);
    std::vector<float> terms;
    terms.reserve(4608);
    for (int i = 0; i < 4608; ++i) {
      terms.push_back(static_cast<float>(dot["a"].real(i) * dot["b"].real(i)));
    }
    EXPECT_TRUE(admits(expected, chain(terms)));
    std::ranges::sort(terms);
    EXPECT_TRUE(admits(expected, chain(terms)));
    std::ranges::sort(terms, {}, [](float term) { return std::abs(term); });
    EXPECT_TRUE(admits(expected, chain(terms)));
    terms.erase(terms.begin() + (4608 / 4));  // Three in four terms are larger.
    EXPECT_FALSE(admits(expected, chain(terms)));
  }
}

TEST(Reference, AllowsForTheDriftOfEqualTerms) {
  const Case repeated("kernel f(a: f32[8192]) -> y: f32:\n  y = sum[i](a[i])\n");
  for (int step = 0; step < 100; ++step) {
    const float term = 0.1F + (0.00137F * static_cast<float>(step));
    std::fill_n(reinterpret_cast<float*>(repeated["a"].data()), 8192, term);
    EXPECT_TRUE(admits(result_of(repeated), chain(std::vector<float>(8192, term)))) << term;
  }
}

TEST(Estimate, WidensAtAStepAndNowhereElse) {
  const Estimate near{.real = 2 + 1e-7, .error = 1e-6};
  const Estimate clear{.real = 2.5, .error = 1e-6};
  const Estimate two{.real = 2};
  EXPECT_EQ(apply(Op::Floor, Type::F32, near, near).error, 1);
  EXPECT_EQ(apply(Op::Floor, Type::F32, clear, clear).error, 0);
  EXPECT_EQ(convert(near, Type::F32, Type::I8).error, 1);
  EXPECT_EQ(convert(clear, Type::F32, Type::I8).error, 0);
  EXPECT_FALSE(apply(Op::Less, Type::F32, near, two).is_exact());
  EXPECT_TRUE(apply(Op::Less, Type::F32, clear, two).is_exact());
  EXPECT_TRUE(apply(Op::Mod, Type::F32, near, two).is_unknown());
  EXPECT_EQ(convert({.real = 2049, .error = 1e-3}, Type::F32, Type::F16).error, 2);
  EXPECT_EQ(convert({.real = 2048.5, .error = 1e-3}, Type::F32, Type::F16).error, 0);
}

TEST(Estimate, KnowsOverflowFromATrueInfinity) {
  const Estimate large{.real = 89};
  const Estimate masked{.real = -INFINITY};
  EXPECT_TRUE(apply(Op::Exp, Type::F32, large, large).is_unknown());
  EXPECT_FALSE(apply(Op::Exp, Type::F64, large, large).is_unknown());
  EXPECT_TRUE(apply(Op::Exp, Type::F32, masked, masked).is_exact());
  EXPECT_TRUE(admits(apply(Op::Exp, Type::F32, {.real = -100}, {}), 0));
  EXPECT_EQ(apply(Op::Sub, Type::F32, masked, {.real = 1, .error = 0.1}).real, -INFINITY);
  EXPECT_TRUE(apply(Op::Mul, Type::F32, masked, {.real = 0.1, .error = 0.2}).is_unknown());
}

TEST(Reference, ArgmaxIsUnknownOnlyNearATie) {
  const Case best("kernel f(x: f32[3]) -> y: i64:\n  y = argmax[i](exp(x[i]))\n");
  best["x"].set_real(0, 2);
  best["x"].set_real(2, 2.1);
  EXPECT_EQ(result_of(best).integer, 2);
  EXPECT_TRUE(result_of(best).is_exact());
  best["x"].set_real(2, 2.0000003);
  EXPECT_TRUE(result_of(best).is_unknown());
}

TEST(Reference, AnElementCostsOnlyWhatItNeeds) {
  const Case product(R"(
kernel f(a: f32[300, 300]) -> y: f32[300, 300]:
  t[i, j] = sum[k](a[i, k] * a[k, j])
  y[i, j] = sum[k](t[i, k] * a[k, j])
)");
  Reference reference(product.program, product.arguments, kPlenty);
  EXPECT_LT(read(reference, 777).error, 0.1);
  EXPECT_LT(reference.work(), 300 * 300 * 300 / 10);
}

TEST(Reference, OutOfBudgetItKeepsTheFirstAndLastTripsOfALoop) {
  const Case rows(R"(
kernel f(x: f32[200, 50]) -> y: f32[200, 50]:
  for i in 0..200:
    for j in 0..50:
      y[i, j] = x[i, j]
)");
  Reference reference(rows.program, rows.arguments, 100'000);
  EXPECT_TRUE(reference.was_cut_short());
  EXPECT_EQ(read(reference, 0).real, rows["x"].real(0));
  EXPECT_EQ(read(reference, 9999).real, rows["x"].real(9999));
  EXPECT_TRUE(read(reference, 5000).is_unknown());
}

}  // namespace
}  // namespace dojo::reference
