#include <cmath>
#include <random>

#include "dojo/dojo.h"
#include "support/expect_error.h"

namespace dojo {
namespace {

constexpr const char* kTied = R"(
kernel rows_at(table: f32[M, K], at: i64[N]) -> y: f32[N, K]:
    y[n, k] = table[at[n], k]
kernel linear(x: f32[N, K], w: f32[M, K]) -> y: f32[N, M]:
    y[n, j] = sum[k](x[n, k] * w[j, k])
kernel count(inout calls: i32[1]):
    calls[0] += 1
model tied(const table: f32[104, 64], const w: f32[104, 64], inout calls: i32[1], at: i64[N],
           x: f32[N, 64]) -> (rows: f32[N, 64], y: f32[N, 104]):
    count(calls)
    rows = rows_at(table, at)
    y = linear(x, w)
)";

/// A matrix in groups, of which the product with inputs in whole steps is exact.
class StoredWeights : public testing::TestWithParam<Type> {
 protected:
  static constexpr std::int64_t kRows = 104;
  static constexpr std::int64_t kColumns = 64;
  static constexpr std::int64_t kGroup = 32;

  StoredWeights() {
    const bool is_nibbles = GetParam() == Type::I4;
    const int lowest = is_nibbles ? -8 : -128;
    bytes->resize(kRows * kColumns / (is_nibbles ? 2 : 1));
    for (std::int64_t at = 0; at < kRows * kColumns; ++at) {
      // The first rows are at the ends of the range, where a sum in 16 bits would overflow first.
      const int ends = at < kColumns ? lowest : -lowest - 1;
      const int code = at < 2 * kColumns ? ends : drawn(lowest, -lowest - 1);
      const std::int64_t group = at / kGroup;
      if (at % kGroup == 0) {
        scales->push_back(static_cast<float>(drawn(-4, 4)) / 8);
        offsets->push_back(static_cast<float>(drawn(-4, 4)));
      }
      values.push_back((static_cast<float>(code) * (*scales)[group]) + (*offsets)[group]);
      (*bytes)[is_nibbles ? at / 2 : at] |= is_nibbles ? (code & 15) << (at % 2 * 4) : code & 255;
    }
  }

  int drawn(int least, int most) { return std::uniform_int_distribution(least, most)(random); }

  StoredWeight weight() {
    const auto read = [this] {
      ++reads;
      return StoredWeight::Arrays{
          {bytes, bytes->data()}, {scales, scales->data()}, {offsets, offsets->data()}};
    };
    return {.type = GetParam(),
            .shape = {kRows, kColumns},
            .group = kGroup,
            .scale_type = Type::F32,
            .has_offsets = true,
            .may_round_operand = true,
            .description = "the table",
            .identity = "table",
            .read = read};
  }

  Kernel compiled() {
    return Model::from_text(kTied).bind({{"table", weight()}, {"w", weight()}}).compile();
  }

  void expect_right_product(const Kernel& kernel, std::int64_t count) {
    std::vector<float> x(count * kColumns);
    std::vector<std::int64_t> at(count, kRows - 1);
    for (std::size_t place = 0; place < x.size(); ++place) {
      const bool is_extreme = place < kColumns || place % kGroup == 0;
      x[place] = static_cast<float>(is_extreme ? -127 : drawn(-127, 127));
    }
    std::vector<float> rows(x.size());
    std::vector<float> y(count * kRows);
    std::int32_t calls = 0;
    kernel({{&calls, {1}},
            {at.data(), {count}},
            {x.data(), {count, kColumns}},
            {rows.data(), {count, kColumns}},
            {y.data(), {count, kRows}}});
    EXPECT_TRUE(std::equal(rows.end() - kColumns, rows.end(), values.end() - kColumns));
    for (std::int64_t place = 0; place < count * kRows; ++place) {
      double sum = 0;
      double size = 0;
      for (std::int64_t k = 0; k < kColumns; ++k) {
        const double term =
            x[(place / kRows * kColumns) + k] * values[(place % kRows * kColumns) + k];
        sum += term;
        size += std::abs(term);
      }
      ASSERT_NEAR(y[place], sum, 5e-5 * size + 0.05)
          << "element " << place << " of " << count << " rows";
    }
  }

  std::mt19937 random;  // NOLINT(cert-*): the same matrix in each run.
  std::shared_ptr<std::vector<std::uint8_t>> bytes = std::make_shared<std::vector<std::uint8_t>>();
  std::shared_ptr<std::vector<float>> scales = std::make_shared<std::vector<float>>();
  std::shared_ptr<std::vector<float>> offsets = std::make_shared<std::vector<float>>();
  std::vector<float> values;
  int reads = 0;
};

TEST_P(StoredWeights, AreRightAtAnyRowsAndAreStoredOnce) {
  const Kernel kernel = compiled();
  for (const std::int64_t count : {1, 7, 23}) {
    expect_right_product(kernel, count);
  }
  EXPECT_LT(kernel.weight_bytes(), 3 * (bytes->size() + (8 * scales->size())) / 2);

  reads = 0;
  compiled();
  EXPECT_EQ(reads, 0) << "the cache should have answered";
}

TEST_P(StoredWeights, RefuseALookupInThePadding) {
  std::vector<float> x(kColumns);
  std::vector<float> rows(kColumns);
  std::vector<float> y(kRows);
  std::int32_t calls = 0;
  const std::int64_t at = kRows;
  const auto call = [&] {
    compiled()({{&calls, {1}},
                {&at, {1}},
                {x.data(), {1, kColumns}},
                {rows.data(), {1, kColumns}},
                {y.data(), {1, kRows}}});
  };
  EXPECT_THAT(call, FailsWith("out of bounds"));
}

TEST_P(StoredWeights, MustHaveTheShapeOfTheirParameter) {
  StoredWeight wrong = weight();
  wrong.shape = {kRows, kColumns + kGroup};
  const auto bind = [&] { Model::from_text(kTied).bind({{"w", wrong}}); };
  EXPECT_THAT(bind, FailsWith("the table has the shape [104, 96], and should have [104, 64]"));
}

INSTANTIATE_TEST_SUITE_P(Codes, StoredWeights, testing::Values(Type::I4, Type::I8));

}  // namespace
}  // namespace dojo
