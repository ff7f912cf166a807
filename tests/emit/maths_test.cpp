// The vector maths against libm in long double. $DOJO_TEST_POINTS makes the sweep denser, and
// prints the largest errors.
#include <bit>
#include <cmath>
#include <iostream>
#include <limits>
#include <numbers>
#include <random>

#include "emit/build_code.h"
#include "emit/kernel.h"
#include "support/process.h"

namespace dojo::emit_test {
namespace {

constexpr std::array kFunctions{Op::Exp, Op::Expm1, Op::Log, Op::Log1p, Op::Tanh,
                                Op::Erf, Op::Sin,   Op::Cos, Op::Pow,   Op::Atan2};

template <class Real>
constexpr Type kTypeOf = sizeof(Real) == 4 ? Type::F32 : Type::F64;

long double reference(Op op, long double x, long double y) {
  switch (op) {
    case Op::Exp: return std::exp(x);
    case Op::Expm1: return std::expm1(x);
    case Op::Log: return std::log(x);
    case Op::Log1p: return std::log1p(x);
    case Op::Tanh: return std::tanh(x);
    case Op::Erf: return std::erf(x);
    case Op::Sin: return std::sin(x);
    case Op::Cos: return std::cos(x);
    case Op::Pow: return std::pow(x, y);
    default: return std::atan2(x, y);
  }
}

/// Infinite if a NaN, an infinity or a sign is wrong.
template <class Real>
double ulps(Real got, long double exact) {
  using Limits = std::numeric_limits<Real>;
  const auto rounded = static_cast<Real>(exact);
  if (std::isnan(rounded)) return std::isnan(got) ? 0 : INFINITY;
  if (std::isnan(got) || std::signbit(got) != std::signbit(rounded)) return INFINITY;
  if (std::isinf(rounded) || exact == 0) return got == rounded ? 0 : INFINITY;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(got - exact), Limits::digits - 1 - exponent));
}

template <class Real>
struct Points {
  std::vector<Real> x;
  std::vector<Real> y;
};

template <class Real>
Points<Real> special_pairs() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values{0, 0.5, 1, 2, 3, 88.7, 89, 103.9, 104, 200, 709.7, 710, 745, 746, 1e30};
  values.insert(values.end(), {Limits::denorm_min(), Limits::min(), Limits::max(),
                               Limits::infinity(), Limits::quiet_NaN()});
  Points<Real> points;
  for (std::size_t first = 0; first < 2 * values.size(); ++first) {
    for (std::size_t second = 0; second < 2 * values.size(); ++second) {
      points.x.push_back(first % 2 == 0 ? values[first / 2] : -values[first / 2]);
      points.y.push_back(second % 2 == 0 ? values[second / 2] : -values[second / 2]);
    }
  }
  return points;
}

/// Special values, then in turn: any bits, ordinary ranges, and multiples of pi / 2.
template <class Real>
Points<Real> sweep(std::size_t count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 random(1);
  const auto within = [&](double limit) {
    return static_cast<Real>(std::uniform_real_distribution(-limit, limit)(random));
  };
  Points<Real> points = special_pairs<Real>();
  while (points.x.size() < count) {
    const double quarter_turns = std::round(std::exp2(std::abs(within(21))));
    for (const Real x : {std::bit_cast<Real>(static_cast<Bits>(random())), within(0.5), within(2),
                         within(10), within(110), within(750), within(std::exp2(within(24))),
                         static_cast<Real>(quarter_turns * std::numbers::pi / 2)}) {
      points.x.push_back(x);
      points.y.push_back(within(8));
    }
  }
  points.x.resize((points.x.size() / 16 * 16) + 1);
  return points;
}

class Maths : public testing::TestWithParam<Toolchain> {
 protected:
  static std::vector<int> lane_counts() {
    std::vector<int> counts = GetParam().vector_lanes();
    counts.push_back(1);
    return counts;
  }

  static code::Function function_for(Type type) {
    code::Function function;
    function.program.parameters = {parameter("which", Role::Size, Type::I64),
                                   parameter("x", Role::Input, type, {var("N")}),
                                   parameter("y", Role::Input, type, {var("N")}),
                                   parameter("z", Role::Result, type, {var("N")})};
    function.program.sizes = {"N"};
    for (const Op op : kFunctions) {
      for (const int lanes : lane_counts()) {
        std::vector<Value> operands{load(at("x", type, var("i")), lanes),
                                    load(at("y", type, var("i")), lanes)};
        operands.resize(arity(op));
        const Statement step = store(at("z", type, var("i")), compute(op, operands));
        function.body.push_back(
            when_chosen(function.body.size(), {loop({"i", 0, var("N"), lanes}, {step})}));
      }
    }
    return function;
  }

  /// Also runs one place further on, where every value has another lane and other neighbours.
  template <class Real>
  static double largest_error(const Kernel& kernel, std::int64_t choice, Points<Real>& points,
                              const std::vector<long double>& exact) {
    const std::size_t count = points.x.size() - 1;
    const std::vector<std::int64_t> sizes{choice, static_cast<std::int64_t>(count)};
    std::vector<Real> results(count);
    std::vector<Real> shifted(count);
    EXPECT_EQ(kernel({points.x.data(), points.y.data(), results.data()}, sizes), 0);
    EXPECT_EQ(kernel({&points.x[1], &points.y[1], shifted.data()}, sizes), 0);
    double largest = 0;
    for (std::size_t at = 0; at < count; ++at) {
      largest = std::max(largest, ulps(results[at], exact[at]));
      const bool moved = at > 0 && results[at] != shifted[at - 1] && !std::isnan(results[at]);
      if (largest <= 4 && !moved) continue;
      ADD_FAILURE() << "at " << points.x[at] << ", " << points.y[at] << " it gives " << results[at]
                    << ", not " << exact[at] << ": " << largest << " ULP, moved " << moved;
      break;
    }
    return largest;
  }

  template <class Real>
  static void check() {
    const std::optional<std::string> asked = environment_variable("DOJO_TEST_POINTS");
    Points<Real> points = sweep<Real>(asked ? std::stoul(*asked) : 30000);
    const Kernel kernel(function_for(kTypeOf<Real>), GetParam());
    std::int64_t choice = 0;
    for (const Op op : kFunctions) {
      std::vector<long double> exact(points.x.size());
      for (std::size_t at = 0; at < exact.size(); ++at) {
        exact[at] = reference(op, points.x[at], points.y[at]);
      }
      for (const int lanes : lane_counts()) {
        const std::string label =
            fmt::format("{} {} x{}", op_name(op), type_name(kTypeOf<Real>), lanes);
        SCOPED_TRACE(label);
        const double largest = largest_error(kernel, choice++, points, exact);
        if (asked)
          std::cout << fmt::format("{} {}: {:.2f} ULP\n", GetParam().label, label, largest);
      }
    }
  }
};

TEST_P(Maths, APowerThatADoubleHoldsIsExact) {
  Points<double> points;
  for (int base = -99; base < 100; ++base) {
    double power = 1;
    for (int exponent = 0; std::abs(power) < 0x1p53 && exponent < 64; ++exponent, power *= base) {
      points.x.insert(points.x.end(), {1.0 * base, power * power});
      points.y.insert(points.y.end(), {1.0 * exponent, std::abs(power) < 0x1p26 ? 0.5 : 1.0});
    }
  }
  const auto count = std::ssize(points.x) / 16 * 16;
  const Kernel kernel(function_for(Type::F64), GetParam());
  const auto counts = std::ssize(lane_counts());
  const auto first = (std::ranges::find(kFunctions, Op::Pow) - kFunctions.begin()) * counts;
  for (std::int64_t choice = first; choice < first + counts; ++choice) {
    std::vector<double> results(count);
    ASSERT_EQ(kernel({points.x.data(), points.y.data(), results.data()}, {choice, count}), 0);
    for (std::int64_t at = 0; at < count; ++at) {
      ASSERT_EQ(results[at], std::pow(points.x[at], points.y[at])) << points.x[at];
    }
  }
}

TEST_P(Maths, SinglesAreWithinFourUlps) { check<float>(); }
TEST_P(Maths, DoublesAreWithinFourUlps) { check<double>(); }

INSTANTIATE_TEST_SUITE_P(, Maths, testing::ValuesIn(toolchains()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace dojo::emit_test
