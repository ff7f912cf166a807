#include "apps/sampling/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

#include "support/error.h"

namespace dojo::sampling {
namespace {

// Compilers do not vectorise a sum or a maximum of floats unasked.
using Floats = float __attribute__((vector_size(16)));
using Integers = std::int32_t __attribute__((vector_size(16)));

constexpr std::size_t kLanes = 4;
constexpr std::size_t kBlock = kTokensInWord;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Floats load(const float* source) {
  Floats values;
  std::memcpy(&values, source, sizeof values);
  return values;
}

void store(float* target, Floats values) { std::memcpy(target, &values, sizeof values); }

float sum_of_lanes(Floats values) { return (values[0] + values[1]) + (values[2] + values[3]); }

float largest_of_lanes(Floats values) {
  return std::max(std::max(values[0], values[1]), std::max(values[2], values[3]));
}

Floats zero_unless(Integers condition, Floats values) {
  return std::bit_cast<Floats>(condition & std::bit_cast<Integers>(values));
}

/// 2^x for x <= 0, to 2e-7, and 0 below 2^-100. Unlike std::exp2, it is the same everywhere.
Floats power_of_two(Floats x) {
  constexpr float kLeast = -100;
  // Adding this rounds to a whole number, which is left in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  constexpr int kMantissaBits = 23;
  const Floats clamped = x > kLeast ? x : kLeast;
  const Floats rounded = clamped + kRounder;
  const Floats rest = (clamped - (rounded - kRounder)) * std::numbers::ln2_v<float>;

  // Taylor's series for e^rest.
  Floats series = rest * (1.0F / 720) + 1.0F / 120;
  series = series * rest + 1.0F / 24;
  series = series * rest + 1.0F / 6;
  series = series * rest + 0.5F;
  series = series * rest + 1.0F;
  series = series * rest + 1.0F;

  const Integers exponent = std::bit_cast<Integers>(rounded) << kMantissaBits;
  return zero_unless(x > kLeast, std::bit_cast<Floats>(std::bit_cast<Integers>(series) + exponent));
}

/// Where the running sum passes `target`, which loses all that comes before. Rounding may leave the
/// whole sum short, and then it is the last that has any weight.
std::size_t position_of_weight(std::span<const float> weights, double& target) {
  std::size_t last = 0;
  for (std::size_t position = 0; position < weights.size(); ++position) {
    if (target < weights[position]) return position;
    if (weights[position] > 0) last = position;
    target -= weights[position];
  }
  target = kInfinity;
  return last;
}

float take_kth_largest(std::vector<float> values, std::size_t rank) {
  if (rank > values.size()) return -kInfinity;
  const auto kth = values.begin() + static_cast<std::ptrdiff_t>(rank - 1);
  std::ranges::nth_element(values, kth, std::greater<>());
  return *kth;
}

}  // namespace

void Distribution::assign(std::span<const float> logits) {
  const std::size_t blocks = (logits.size() + kBlock - 1) / kBlock;
  logits_.assign(logits.begin(), logits.end());
  logits_.resize(blocks * kBlock, -kInfinity);
  largest_of_block_.resize(blocks);
  find_largest();
}

void Distribution::find_largest() {
  Integers are_numbers = ~Integers{};
  float largest_of_all = -kInfinity;
  for (std::size_t block = 0; block < largest_of_block_.size(); ++block) {
    Floats largest = Floats{} - kInfinity;
#pragma GCC unroll 8
    for (std::size_t offset = 0; offset < kBlock; offset += kLanes) {
      const Floats logits = load(&logits_[block * kBlock + offset]);
      are_numbers &= logits <= kInfinity;
      largest = largest > logits ? largest : logits;
    }
    largest_of_block_[block] = largest_of_lanes(largest);
    largest_of_all = std::max(largest_of_all, largest_of_block_[block]);
  }
  largest_ = largest_of_all;
  if ((are_numbers[0] & are_numbers[1] & are_numbers[2] & are_numbers[3]) == 0) {
    const auto nan = std::ranges::find_if(logits_, [](float logit) { return std::isnan(logit); });
    fail("the logit of token {} is NaN", nan - logits_.begin());
  }
}

void Distribution::restrict_to(const TokenMask& mask) {
  for (std::size_t block = 0; block < largest_of_block_.size(); ++block) {
    float* const logits = &logits_[block * kBlock];
    if (block >= mask.size() || mask[block] == 0) {
      std::fill_n(logits, kBlock, -kInfinity);
      continue;
    }
    for (std::uint32_t refused = ~mask[block]; refused != 0; refused &= refused - 1) {
      logits[std::countr_zero(refused)] = -kInfinity;
    }
  }
  find_largest();
  if (!is_empty()) return;

  for (std::size_t token = 0; token < mask.size() * kBlock; ++token) {
    if ((mask[token / kBlock] >> (token % kBlock)) & 1U) logits_[token] = 0;
  }
  find_largest();
}

bool Distribution::is_empty() const { return largest_ == -kInfinity; }

Token Distribution::likeliest() const {
  const auto block = std::ranges::find(largest_of_block_, largest_) - largest_of_block_.begin();
  const auto first = logits_.begin() + block * static_cast<std::ptrdiff_t>(kBlock);
  return static_cast<Token>(std::find(first, logits_.end(), largest_) - logits_.begin());
}

std::vector<float> Distribution::logits_above(float floor) const {
  std::vector<float> found;
  std::size_t count = 0;
  for (std::size_t block = 0; block < largest_of_block_.size(); ++block) {
    if (largest_of_block_[block] <= floor) continue;
    if (found.size() < count + kBlock) found.resize(2 * (count + kBlock));
    // A branch here would often be mispredicted.
    for (const float logit : std::span(logits_).subspan(block * kBlock, kBlock)) {
      found[count] = logit;
      count += logit > floor ? 1 : 0;
    }
  }
  found.resize(count);
  return found;
}

float Distribution::kth_largest(std::size_t rank) const {
  // One logit from each block gives a floor that nearly always has enough above it, and few more.
  std::vector<float> sample(largest_of_block_.size());
  for (std::size_t block = 0; block < sample.size(); ++block) {
    sample[block] = logits_[block * kBlock];
  }
  const std::size_t expected_rank = rank / kBlock;
  const float floor = take_kth_largest(std::move(sample), expected_rank + expected_rank / 4 + 10);
  std::vector<float> candidates = logits_above(floor);
  if (candidates.size() < rank) candidates = logits_above(-kInfinity);
  return take_kth_largest(std::move(candidates), rank);
}

void Distribution::keep_only_infinite() {
  for (float& logit : logits_) {
    logit = logit == kInfinity ? 0 : -kInfinity;
  }
  find_largest();
}

void Distribution::weigh(double temperature, int top_k) {
  using Limits = std::numeric_limits<float>;
  if (largest_ == kInfinity) keep_only_infinite();
  const float largest = largest_;
  const float least = std::max(top_k > 0 ? kth_largest(top_k) : -kInfinity, Limits::lowest());
  const auto scale = static_cast<float>(
      std::clamp<double>(std::numbers::log2e / temperature, Limits::min(), Limits::max()));

  weights_.resize(logits_.size());
  weight_of_block_.assign(largest_of_block_.size(), 0);
  for (std::size_t block = 0; block < weight_of_block_.size(); ++block) {
    if (largest_of_block_[block] < least) continue;
    const float* const logits = &logits_[block * kBlock];
    float* const weights = &weights_[block * kBlock];
    Floats sum{};
    for (std::size_t offset = 0; offset < kBlock; offset += kLanes) {
      const Floats logit = load(logits + offset);
      const Floats weight = zero_unless(logit >= least, power_of_two((logit - largest) * scale));
      store(weights + offset, weight);
      sum += weight;
    }
    weight_of_block_[block] = sum_of_lanes(sum);
  }
  total_weight_ = std::accumulate(weight_of_block_.begin(), weight_of_block_.end(), 0.0);
}

Token Distribution::draw(double fraction) const {
  double target = fraction * total_weight_;
  const std::size_t first = position_of_weight(weight_of_block_, target) * kBlock;
  const std::size_t offset = position_of_weight(std::span(weights_).subspan(first, kBlock), target);
  return static_cast<Token>(first + offset);
}

void Distribution::keep_likelier_than(Token token) {
  const float pivot = logits_[token];
  for (std::size_t block = 0; block < weight_of_block_.size(); ++block) {
    if (largest_of_block_[block] < pivot) weight_of_block_[block] = 0;
    if (weight_of_block_[block] == 0) continue;
    Floats sum{};
    for (std::size_t first = block * kBlock; first < (block + 1) * kBlock; first += kLanes) {
      const Floats logit = load(&logits_[first]);
      const Integers tokens = Integers{0, 1, 2, 3} + static_cast<Token>(first);
      const Integers is_likelier = (logit > pivot) | ((logit == pivot) & (tokens < token));
      const Floats weight = zero_unless(is_likelier, load(&weights_[first]));
      store(&weights_[first], weight);
      sum += weight;
    }
    weight_of_block_[block] = sum_of_lanes(sum);
  }
  total_weight_ = std::accumulate(weight_of_block_.begin(), weight_of_block_.end(), 0.0);
}

}  // namespace dojo::sampling
