// The moves that rest on a named identity, also on input that is not finite.
#include <fmt/core.h>

#include <random>

#include "frontend/notation/read.h"
#include "moves/playing.h"
#include "moves/trial.h"

namespace dojo::moves_test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string softmax_of(const std::string& input) {
  return fmt::format(R"(kernel k({0}: f32[N, M]) -> y: f32[N, M]:
    top[i] = max[j]({0}[i, j])
    e[i, j] = exp({0}[i, j] - top[i])
    total[i] = sum[j](e[i, j])
    y[i, j] = e[i, j] / total[i]
)",
                     input);
}

std::string variance_of(const std::string& input) {
  return fmt::format(R"(kernel k({0}: f32[N, M]) -> y: f32[N]:
    mean[i] = sum[j]({0}[i, j]) / M
    y[i] = sum[j](({0}[i, j] - mean[i]) ** 2) / M
)",
                     input);
}

const std::string kAttention =
    R"(kernel k(q: f32[T, D], k: f32[T, D], v: f32[T, D]) -> y: f32[T, D]:
    s[i, j] = sum[d](q[i, d] * k[j, d]) if j <= i else -inf
    top[i] = max[j](s[i, j])
    e[i, j] = exp(s[i, j] - top[i])
    total[i] = sum[j](e[i, j])
    y[i, d] = sum[j](e[i, j] * v[j, d]) / total[i]
)";

const std::string kFilter = R"(kernel k(x: f32[C, N], w: f32[K, C, R]) -> y: f32[K, N - R + 1]:
    y[k, p] = sum[c, r](x[c, p + r] * w[k, c, r])
)";

Program played(const Program& program, const std::string& move) {
  return replay(program, schedule_of({move}));
}

Program strictly(Program program) {
  program.strict = true;
  return program;
}

void set_all(const Array& array, const std::vector<double>& values) {
  for (std::int64_t position = 0; position < array.count(); ++position) {
    array.set_real(position, values[position % std::ssize(values)]);
  }
}

/// What a program whose sizes are fixed makes of an `x` that repeats these values.
Arguments results_for(const Program& program, const std::vector<double>& x) {
  Arguments arguments = trial::arguments_for(program, {});
  set_all(arguments.arrays.at("x"), x);
  interpret(program, arguments);
  return arguments;
}

testing::AssertionResult agrees_on(const Program& program, const std::string& move,
                                   const std::vector<double>& x) {
  return trial::same_values(results_for(program, x), results_for(played(program, move), x));
}

TEST(OnlineSoftmax, NeverStoresTheScoresOfAttention) {
  for (const char* move : {"online_softmax top 2", "online_softmax top 4 3"}) {
    const std::string text = after(kAttention, {move});
    EXPECT_THAT(text, Shows({"top.running", "for top.j.outer", "top.scale"}));
    EXPECT_THAT(text, Lacks("f32[T, T]"));
  }
}

TEST(OnlineSoftmax, PassesOnNanAndInfinity) {
  EXPECT_THAT(after(softmax_of("wild"), {"online_softmax top 2"}), HasSubstr("total.running"));
  const Program program = fix_sizes(read_program(softmax_of("x")), {{"N", 1}, {"M", 3}});
  const std::vector<std::vector<double>> rows{
      {0, -kInfinity, 1000}, {-kInfinity, 0, 1},          {-kInfinity},
      {1, kInfinity, 2},     {-kInfinity, -kInfinity, 5}, {NAN, 1, 2}};
  for (const std::vector<double>& row : rows) {
    EXPECT_TRUE(agrees_on(program, "online_softmax top 1", row)) << testing::PrintToString(row);
    EXPECT_TRUE(agrees_on(program, "online_softmax top 2", row)) << testing::PrintToString(row);
  }
}

TEST(OnlineSoftmax, Refusals) {
  EXPECT_THAT(refusal(kAttention, {"online_softmax total 4"}), HasSubstr("not a maximum"));
  EXPECT_THAT(refusal(R"(kernel k(x: f32[N], z: f32[N]) -> y: f32:
    top = max[j](x[j])
    y = sum[j](exp(z[j] - top))
)",
                      {"online_softmax top 4"}),
              HasSubstr("no later sum"));
  EXPECT_THROW(played(strictly(read_program(kAttention)), "online_softmax top 4"), Refusal);
}

TEST(SplitVariance, KeepsTheResultAtEverySize) {
  for (const char* input : {"x", "wild"}) {
    EXPECT_THAT(after(variance_of(input), {"split_variance y j 4"}),
                Shows({"y.sums", "y.pivots", "y.drifts", "y.squares"}));
  }
}

TEST(SplitVariance, SurvivesALargeMeanAndOverflow) {
  const Program program = fix_sizes(read_program(variance_of("x")), {{"N", 1}, {"M", 600}});
  const Program split = played(program, "split_variance y j 16");
  EXPECT_NEAR(results_for(split, {9999, 10000, 10001}).arrays.at("y").real(0), 2.0 / 3, 1e-5);
  EXPECT_TRUE(agrees_on(program, "split_variance y j 16", {1e30, -1e30}));
  EXPECT_TRUE(agrees_on(program, "split_variance y j 16", {1, 2, kInfinity}));
}

TEST(SplitVariance, Refusals) {
  EXPECT_THAT(refusal(variance_of("x"), {"split_variance mean j 4"}), HasSubstr("no squared"));
  EXPECT_THAT(refusal(variance_of("x"), {"split_variance y i 4"}), HasSubstr("not over i"));
  EXPECT_THROW(played(strictly(read_program(variance_of("x"))), "split_variance y j 4"), Refusal);
}

Program filter_of(std::int64_t taps, std::int64_t length, std::int64_t channels = 24) {
  return fix_sizes(read_program(kFilter), {{"C", channels}, {"K", 2}, {"R", taps}, {"N", length}});
}

/// The largest error on random input, over the bound that docs/numbers.md gives.
double share_of_bound(const Program& program, const std::string& move) {
  constexpr double kBound = 32 * std::numeric_limits<float>::epsilon();
  std::mt19937 random(program.parameters.size());
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> x(1009);
  std::ranges::generate(x, [&] { return uniform(random); });
  const Arguments plain = results_for(program, x);
  const Array transformed = results_for(played(program, move), x).arrays.at("y");

  const Array& filters = plain.arrays.at("w");
  double weights = 0;
  for (std::int64_t position = 0; position < filters.count(); ++position) {
    weights += std::abs(filters.real(position)) / static_cast<double>(filters.shape().front());
  }
  double error = 0;
  for (std::int64_t position = 0; position < transformed.count(); ++position) {
    const double gap = std::abs(transformed.real(position) - plain.arrays.at("y").real(position));
    if (!(gap <= error)) error = gap;
  }
  return error / (kBound * weights);
}

TEST(Winograd, KeepsWithinItsBoundForEachTileAndTail) {
  for (const int taps : {2, 3, 5, 7}) {
    for (int tile = 2; tile + taps <= 9; ++tile) {
      for (const int results : {0, 1, tile, (3 * tile) - 1, 60}) {
        const Program program = filter_of(taps, results + taps - 1);
        EXPECT_LE(share_of_bound(program, fmt::format("winograd y p {}", tile)), 1)
            << taps << " taps, tiles of " << tile << ", " << results << " results";
      }
    }
  }
}

TEST(Winograd, KeepsNanAndInfinityToTheResultsThatReadThem) {
  const Program program = filter_of(3, 14);
  for (const double extreme : {kInfinity, std::nan(""), 3e37}) {
    std::vector<double> x(std::size_t{24} * 14, 0.5);
    x[5] = extreme;
    EXPECT_TRUE(agrees_on(program, "winograd y p 4", x)) << extreme;
  }
}

TEST(Winograd, Refusals) {
  const auto refuses = [](const Program& program, const std::string& move, const char* reason) {
    EXPECT_THAT([&] { played(program, move); }, testing::ThrowsMessage<Refusal>(HasSubstr(reason)));
  };
  refuses(filter_of(3, 14), "winograd y k 2", "no filter");
  refuses(filter_of(3, 14, 2), "winograd y p 2", "fewer than 48 terms");
  refuses(filter_of(3, 14), "winograd y p 7", "6");
  refuses(strictly(filter_of(3, 14)), "winograd y p 2", "strict");
}

}  // namespace
}  // namespace dojo::moves_test
