#include <gmock/gmock.h>

#include <limits>

#include "core/grad/choose.h"
#include "driver/build/gradient.h"
#include "frontend/notation/read.h"
#include "grad/differences.h"
#include "support/expect_error.h"

namespace dojo::grad {
namespace {

constexpr const char* kLayers = R"(
kernel layers(x: f64[N, N], w: f64[N, N], v: f64[N]) -> y: f64:
    a[i, j] = sum[k](x[i, k] * w[k, j])
    b[i, j] = sin(a[i, j])
    c[i] = sum[j](b[i, j] * a[j, i])
    d[i, j] = cos(b[i, j] * c[j])
    e[i, j] = sum[k](d[i, k] * d[k, j])
    f[i, j] = tanh(e[i, j] * v[i])
    y = sum[i, j](f[i, j] * f[j, i] * c[i])
)";

constexpr const char* kSteps = R"(
kernel steps(x: f64[N], inout u: f64[N]):
    scale[i] = exp(x[i])
    for t in 0..24:
        flux[i] = sin(u[i]) * scale[i]
        bend[i] = cos(flux[i])
        u[i] += 0.1 * flux[i - 1] * bend[i + 1] for i in 1..N - 1
)";

std::vector<Plan> every_plan(const Ledger& ledger) {
  std::vector<Plan> plans(1);
  for (const Item& item : ledger.items) {
    for (Plan plan : std::vector(plans)) {
      plan.remade.insert(item.name);
      plans.push_back(plan);
    }
  }
  for (const TimeLoop& loop : ledger.loops) {
    for (Plan plan : std::vector(plans)) {
      for (const Strides& scheme : loop.schemes()) {
        plan.checkpoints[loop.name] = scheme;
        if (!scheme.empty()) plans.push_back(plan);
      }
    }
  }
  return plans;
}

class Plans : public testing::TestWithParam<const char*> {
 protected:
  Program program_ = read_program(GetParam());
  Ledger ledger_ = Differentiator(program_, float_parameters(program_), false).ledger({{"N", 20}});
};

TEST_P(Plans, EqualTheBestByBruteForce) {
  const std::vector<Plan> plans = every_plan(ledger_);
  std::set<double> peaks;
  for (const Plan& plan : plans) {
    peaks.insert(ledger_.peak_bytes(plan));
  }
  ASSERT_GE(peaks.size(), 3);
  for (const double peak : peaks) {
    double least = std::numeric_limits<double>::infinity();
    for (const Plan& plan : plans) {
      if (ledger_.peak_bytes(plan) <= peak) least = std::min(least, ledger_.extra_operations(plan));
    }
    const Plan chosen = cheapest_plan(ledger_, peak + 0.5).value();
    EXPECT_LE(ledger_.peak_bytes(chosen), peak);
    EXPECT_EQ(ledger_.extra_operations(chosen), least) << "within " << peak;
  }
  EXPECT_FALSE(cheapest_plan(ledger_, *peaks.begin() - 1));
  EXPECT_EQ(ledger_.peak_bytes(smallest_plan(ledger_)), *peaks.begin());
}

TEST_P(Plans, GiveTheSameGradient) {
  EXPECT_EQ(fault_in_gradient(program_, {{"N", 4}}, smallest_plan(ledger_)), std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(Memory, Plans, testing::Values(kLayers, kSteps));

TEST(Memory, IsReadWithItsUnit) {
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("200MB"), 200'000'000);
  EXPECT_EQ(parse_bytes("1.5 GiB"), 3 << 29);
  for (const char* text : {"", "-1", "MB", "nan", "1e30", "2 MBs"}) {
    EXPECT_THAT([&] { parse_bytes(text); }, FailsWith("is not an amount of memory"));
  }
}

}  // namespace
}  // namespace dojo::grad
