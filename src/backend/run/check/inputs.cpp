#include "backend/run/check/inputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "backend/run/check/random.h"

namespace dojo::check {
namespace {

constexpr int kMostCaution = 4;
/// Larger arrays repeat, as copying is far quicker. A prime shares no period with any tiling.
constexpr std::int64_t kPeriod = 1048573;
/// For an array in a bound that no dimension limits.
constexpr std::int64_t kDefaultLimit = 16;

/// Calls `draw` with the positions of one period, and copies those to the rest.
template <class Draw>
void fill_periodic(const Array& array, Draw draw) {
  const std::int64_t drawn = std::min(array.count(), kPeriod);
  for (std::int64_t position = 0; position < drawn; ++position) {
    draw(position);
  }
  const std::size_t period = kPeriod * bit_size(array.type()) / 8;
  for (std::size_t offset = period; offset < array.bytes(); offset += period) {
    std::memcpy(array.data() + offset, array.data(), std::min(period, array.bytes() - offset));
  }
}

double draw_near_landmarks(const Needs& needs, Random& random) {
  const double sign = random.below(2) == 0 ? 1 : -1;
  const std::int64_t kind = random.below(4);
  if (kind == 0) return random.between(-1, 1);
  if (kind == 1 || needs.landmarks.empty()) return sign * static_cast<double>(random.below(3));
  const double landmark =
      *std::next(needs.landmarks.begin(), random.below(std::ssize(needs.landmarks)));
  return sign * landmark * (kind == 2 ? 1 : random.between(0.25, 4));
}

double draw_real(Spread spread, const Needs& needs, Random& random) {
  constexpr std::int64_t kValuesToANan = 16;
  switch (spread) {
    case Spread::Wide:
      return std::ldexp(random.between(-1, 1), static_cast<int>(random.below(15)) - 6);
    case Spread::Positive:
    case Spread::SmallSteps:
    case Spread::Stochastic: return random.between(1.0 / 64, 63.0 / 64);
    case Spread::AboveOne: return random.between(1.25, 2);
    case Spread::Large:
      return random.between(2, 4) *
             std::max(needs.landmarks.empty() ? 0 : *needs.landmarks.rbegin(), 64.0);
    case Spread::Landmarks:
      if (needs.tests_for_nan && random.below(kValuesToANan) == 0) return NAN;
      return draw_near_landmarks(needs, random);
    default: return random.between(-1, 1);
  }
}

/// An array that is no matrix has no rows and no columns.
double scale_of(Spread spread, std::int64_t rows, std::int64_t columns) {
  switch (spread) {
    case Spread::Small:
    case Spread::TinySteps:
      return 1 / static_cast<double>(std::max({rows, columns, std::int64_t{4}}));
    case Spread::Balanced:
      return std::sqrt(3 / static_cast<double>(std::max<std::int64_t>(std::min(rows, columns), 3)));
    case Spread::Stochastic: return 2 / static_cast<double>(std::max<std::int64_t>(columns, 2));
    default: return 1;
  }
}

void fill_reals(const Array& array, const Parameter& parameter, Spread spread, const Needs& needs,
                Random& random) {
  const std::string& name = parameter.buffer.name;
  if (array.count() == 1 && (spread == Spread::SmallSteps || spread == Spread::TinySteps)) {
    array.set_real(0, random.between(0.5, 1.5) * (spread == Spread::SmallSteps ? 1e-2 : 1e-5));
    return;
  }
  const Array elements = parameter.is_complex ? array.as_complex() : array;
  const std::vector<std::int64_t>& shape = elements.shape();
  const std::int64_t columns = shape.size() >= 2 ? shape.back() : 0;
  const std::int64_t rows = shape.size() >= 2 ? shape[shape.size() - 2] : 0;
  const bool dominant = columns > 0 && (needs.pivots.contains(name) ||
                                        (spread == Spread::Dominant && rows == columns));
  if (dominant) spread = Spread::Small;
  const double scale = scale_of(spread, rows, columns);
  const bool positive = needs.positive.contains(name) && spread != Spread::Landmarks;

  fill_periodic(array, [&](std::int64_t position) {
    const double value = scale * draw_real(spread, needs, random);
    array.set_real(position, positive ? std::abs(value) : value);
  });
  for (std::int64_t row = 0; dominant && row < elements.count() / columns; ++row) {
    if (row % rows < columns)
      elements.set_real((row * columns) + (row % rows), random.between(1, 2));
  }
}

void fill_integers(const Array& array, const std::string& name, Spread spread, const Needs& needs,
                   Random& random) {
  const Type type = array.type();
  const int width = bit_size(type);
  const bool positive = needs.positive.contains(name);
  fill_periodic(array, [&](std::int64_t position) {
    std::int64_t value = wrap_integer(static_cast<std::int64_t>(random.bits()), type);
    // Half of the values are of any length, or else none would be small enough to meet another.
    if (random.below(2) == 0) value >>= random.below(width);
    if (positive) value &= highest_integer(type);
    if (spread >= Spread::Positive) value = 1 + random.below(4);
    if (spread == Spread::Balanced) value = random.below(2);  // As a mask is.
    if (spread >= Spread::Large) value = saturate_integer(draw_real(spread, needs, random), type);
    array.set_integer(position, type == Type::Bool ? random.below(2) : value);
  });
}

struct IndexRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

std::optional<std::int64_t> least_of(const std::vector<Index>& limits, const Sizes& sizes) {
  std::optional<std::int64_t> least;
  for (const Index& limit : limits) {
    if (const auto value = evaluate(limit, sizes)) least = std::min(least.value_or(*value), *value);
  }
  return least;
}

IndexRange range_of(const IndexNeed& need, Type type, const Sizes& sizes, int caution) {
  const std::int64_t limit =
      std::max<std::int64_t>(least_of(need.limits, sizes).value_or(kDefaultLimit), 0);
  IndexRange range{0, limit};
  // Where the program guards the subscript itself, both sides of the guard should run.
  if (!need.can_fail && !need.sorted) range = {-1 - (limit / 4), limit + 1 + (limit / 4)};
  // A subscript may add to its data, or scale it.
  if (caution == 1) range = {limit / 4, limit / 2};
  if (caution == 2) range = {1, std::max<std::int64_t>(limit / 8, 1)};
  if (caution == 3) range = {0, limit / 64};
  range = {range.low + need.offset, range.high + need.offset};
  if (caution == kMostCaution) range = {0, 0};
  range.high = std::min(range.high, highest_integer(type));
  range.low = std::clamp(range.low, lowest_integer(type), range.high);
  return range;
}

void fill_indices(const Array& array, const IndexRange& range, bool sorted, Random& random) {
  const auto draw = [&] { return range.low + random.below(range.high - range.low + 1); };
  if (!sorted) {
    fill_periodic(array, [&](std::int64_t position) { array.set_integer(position, draw()); });
    return;
  }
  std::vector<std::int64_t> values(array.count());
  std::ranges::generate(values, draw);
  if (values.size() >= 2) {
    values.front() = range.low;
    values.back() = range.high;
  }
  std::ranges::sort(values);
  for (std::int64_t position = 0; position < std::ssize(values); ++position) {
    array.set_integer(position, values[position]);
  }
}

/// Goes round the range in one random order, so no value comes again before all others have.
void fill_distinct(const Array& array, const IndexRange& range, Random& random) {
  std::vector<std::int64_t> order(range.high - range.low + 1);
  for (std::int64_t next = 0; next < std::ssize(order); ++next) {
    order[next] = range.low + next;
    std::swap(order[next], order[random.below(next + 1)]);
  }
  for (std::int64_t position = 0; position < array.count(); ++position) {
    array.set_integer(position, order[position % std::ssize(order)]);
  }
}

/// The row pointers of a matrix with rows of `length` places, of which a random set is filled.
void fill_row_starts(const Array& array, const IndexRange& range, std::int64_t length,
                     Random& random) {
  std::int64_t places = (array.count() - 1) * length;
  std::int64_t start = range.low;
  for (std::int64_t row = 0; row < array.count(); ++row) {
    array.set_integer(row, start);
    for (std::int64_t place = 0; place < length && places > 0; ++place) {
      if (random.below(places--) < range.high - start) ++start;
    }
  }
}

}  // namespace

bool Distribution::narrow_indices(const Needs& needs) {
  if (needs.indices.empty() || caution == kMostCaution) return false;
  ++caution;
  return true;
}

bool Distribution::advance(const Needs& needs, bool failed) {
  if (failed && narrow_indices(needs)) return true;
  if (spread == Spread::AboveOne) return false;
  spread = static_cast<Spread>(static_cast<int>(spread) + 1);
  if (failed) caution = 0;
  return true;
}

std::vector<std::int64_t> shape_at(const Buffer& buffer, const Sizes& sizes) {
  std::vector<std::int64_t> shape;
  for (const Index& dimension : buffer.shape) {
    const std::optional<std::int64_t> extent = evaluate(dimension, sizes);
    if (!extent) fail("the sizes do not give the shape of {}", buffer.name);
    shape.push_back(*extent);
  }
  return shape;
}

void fill_inputs(const Program& program, const Needs& needs, const Distribution& distribution,
                 std::uint64_t seed, const Arguments& arguments) {
  Random random(seed);
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Input && parameter.role != Role::InOut) continue;
    const std::string& name = parameter.buffer.name;
    const Array& array = arguments.arrays.at(name);
    if (is_float(array.type())) {
      fill_reals(array, parameter, distribution.spread, needs, random);
    } else if (const auto need = needs.indices.find(name); need != needs.indices.end()) {
      const IndexRange range =
          range_of(need->second, array.type(), arguments.sizes, distribution.caution);
      const auto longest_step = least_of(need->second.step_limits, arguments.sizes);
      if (need->second.sorted && longest_step) {
        fill_row_starts(array, range, std::min(*longest_step, range.high), random);
      } else if (need->second.distinct && !need->second.sorted) {
        fill_distinct(array, range, random);
      } else {
        fill_indices(array, range, need->second.sorted, random);
      }
    } else {
      fill_integers(array, name, distribution.spread, needs, random);
    }
  }
}

}  // namespace dojo::check
