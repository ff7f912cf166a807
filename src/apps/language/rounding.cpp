#include "apps/language/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/cores.h"
#include "support/error.h"
#include "support/half.h"
#include "support/mapping.h"
#include "support/parallel.h"

namespace dojo::language {
namespace {

/// How many scales are tried for a group of 4-bit codes. They are tried in step, as one vector.
constexpr std::size_t kCandidates = 8;
using Candidates = std::array<float, kCandidates>;
/// How many steps from 0 each of those puts the group's extreme value.
constexpr Candidates kReaches{7.0F, 7.3F, 7.6F, 7.85F, 8.1F, 8.35F, 8.6F, 8.9F};

/// For numbers below 2^22. Unlike std::nearbyint, it vectorises on any processor.
float nearest_whole(float value) {
  constexpr float kShift = 0x1.8p23F;
  return (value + kShift) - kShift;
}

/// The one of the largest magnitude, or else a NaN.
float extreme_of(std::span<const float> group) {
  float extreme = 0;
  for (const float value : group) {
    if (std::isnan(value)) return value;
    if (std::abs(value) > std::abs(extreme)) extreme = value;
  }
  return extreme;
}

/// The extreme value gets the sign that reaches one code further. Each candidate's codes are then
/// given their scale by least squares.
float searched_scale(std::span<const float> group, std::span<const float> importance,
                     float extreme) {
  constexpr float kLeastShare = 0.1F;
  Candidates products{};
  Candidates squares{};
  for (std::size_t at = 0; at < group.size(); ++at) {
    const float share = -group[at] / extreme;
    // Large weights count for more: to clip one costs a model more than its square says.
    const float weight = importance[at] * std::sqrt(kLeastShare + (share * share));
    for (std::size_t each = 0; each < kCandidates; ++each) {
      const float code = nearest_whole(std::min(std::max(share * kReaches[each], -8.0F), 7.0F));
      products[each] += weight * code * share;
      squares[each] += weight * code * code;
    }
  }
  float best = 1.0F / 8;
  float best_gain = 0;
  for (std::size_t each = 0; each < kCandidates; ++each) {
    if (products[each] * products[each] <= best_gain * squares[each]) continue;
    best = products[each] / squares[each];
    best_gain = best * products[each];
  }
  return -extreme * best;
}

void round_row(std::span<const float> values, GroupFormat format, std::span<const float> importance,
               std::vector<int>& codes, std::vector<float>& scales) {
  const auto length = static_cast<std::size_t>(format.group);
  for (std::size_t start = 0; start < values.size(); start += length) {
    const float scale = scales[start / length] =
        best_scale(values.subspan(start, length), importance.subspan(start, length), format.type);
    for (std::size_t at = start; at < start + length; ++at) {
      codes[at] = code_for(values[at], scale, format.type);
    }
  }
}

}  // namespace

MatrixRows::MatrixRows(const Array& values, bool is_transposed)
    : values_(aligned(values)), is_transposed_(is_transposed) {}

void MatrixRows::read(std::int64_t row, std::span<float> destination) const {
  const std::int64_t step = is_transposed_ ? rows() : 1;
  std::int64_t position = is_transposed_ ? row : row * columns();
  const auto* const floats = reinterpret_cast<const float*>(values_.data());
  const auto* const halves = reinterpret_cast<const std::uint16_t*>(values_.data());
  for (float& value : destination) {
    if (values_.type() == Type::F32) {
      value = floats[position];
    } else {
      value =
          values_.type() == Type::F16 ? from_f16(halves[position]) : from_bf16(halves[position]);
    }
    position += step;
  }
}

float best_scale(std::span<const float> group, std::span<const float> importance, Type type) {
  constexpr float kLowestByte = -128;
  const float extreme = extreme_of(group);
  if (extreme == 0) return 0;
  const float scale =
      type == Type::I4 ? searched_scale(group, importance, extreme) : extreme / kLowestByte;
  const float stored = from_f16(to_f16(scale));
  if (!std::isfinite(stored)) fail("it holds {}, which cannot be quantised", extreme);
  return stored;
}

int code_for(float value, float scale, Type type) {
  const float highest = type == Type::I4 ? 7 : 127;
  if (scale == 0) return 0;
  return static_cast<int>(nearest_whole(std::min(std::max(value / scale, -highest - 1), highest)));
}

checkpoint::GroupedMatrix empty_matrix(std::int64_t rows, std::int64_t columns,
                                       GroupFormat format) {
  return {Array(format.type, {rows, columns}), Array(Type::F16, {rows, columns / format.group})};
}

void store_row(const checkpoint::GroupedMatrix& matrix, std::int64_t row,
               std::span<const int> codes, std::span<const float> scales) {
  for (std::size_t group = 0; group < scales.size(); ++group) {
    matrix.scales.set_real((row * std::ssize(scales)) + static_cast<std::int64_t>(group),
                           scales[group]);
  }
  const bool is_nibbles = is_nibble(matrix.codes.type());
  const std::size_t bytes = is_nibbles ? codes.size() / 2 : codes.size();
  std::byte* const destination = matrix.codes.data() + (row * bytes);
  for (std::size_t at = 0; at < bytes; ++at) {
    destination[at] = static_cast<std::byte>(
        is_nibbles ? (codes[2 * at] & 15) | ((codes[(2 * at) + 1] & 15) << 4) : codes[at]);
  }
}

checkpoint::GroupedMatrix round_to_nearest(const MatrixRows& matrix, GroupFormat format,
                                           std::span<const float> importance) {
  constexpr std::int64_t kRowsOfAJob = 64;
  const checkpoint::GroupedMatrix rounded = empty_matrix(matrix.rows(), matrix.columns(), format);
  const std::vector<float> equal(matrix.columns(), 1);
  if (importance.empty()) importance = equal;
  const std::int64_t jobs = (matrix.rows() + kRowsOfAJob - 1) / kRowsOfAJob;
  share_jobs(jobs, usable_cores(), [&](std::size_t job, std::size_t /*thread*/) {
    std::vector<float> values(matrix.columns());
    std::vector<int> codes(values.size());
    std::vector<float> scales(matrix.columns() / format.group);
    const std::int64_t first = static_cast<std::int64_t>(job) * kRowsOfAJob;
    for (std::int64_t row = first; row < std::min(first + kRowsOfAJob, matrix.rows()); ++row) {
      matrix.read(row, values);
      round_row(values, format, importance, codes, scales);
      store_row(rounded, row, codes, scales);
    }
  });
  return rounded;
}

}  // namespace dojo::language
