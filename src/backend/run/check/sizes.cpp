#include "backend/run/check/sizes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/ir/traverse.h"

namespace dojo::check {
namespace {

using Values = std::vector<std::int64_t>;

/// Shorter than a vector, and just around one or two.
constexpr std::array<std::int64_t, 9> kAwkward{1, 2, 3, 5, 7, 9, 15, 17, 33};
/// Several register tiles and a tail.
constexpr std::array<std::int64_t, 5> kModerate{37, 67, 101, 131, 277};
/// Whole tiles, with no tail.
constexpr std::array<std::int64_t, 3> kRound{48, 64, 192};
/// Past the blocks that fit the caches; past the longest f32 chain of a sum, and worth threads.
constexpr std::array<std::int64_t, 2> kLong{1093, 70001};
constexpr std::array<std::int64_t, 3> kStepCounts{1, 2, 3};
constexpr std::int64_t kMostSteps = 5;
constexpr int kAwkwardDraws = 6;

constexpr double kCheapAccesses = 2e7;
constexpr double kCheapBytes = 4e6;

/// Values to try in place of `value`, the nearest first.
Values replacements(std::int64_t value, const Sizes& sizes) {
  Values values;
  for (std::int64_t distance = 1; distance <= 64; ++distance) {
    values.push_back(value + distance);
    if (distance <= value) values.push_back(value - distance);
  }
  for (const auto& [name, a] : sizes) {
    values.insert(values.end(), {a, a + 1, 2 * a, a / 2, a / 4, 0, 1});
    for (const auto& [other_name, b] : sizes) {
      if (a < kLong.back() && b < kLong.back()) values.insert(values.end(), {a + b, a * b});
    }
  }
  for (std::int64_t power = 128; power <= (1 << 24); power *= 2) {
    values.push_back(power);
  }
  return values;
}

/// Whether the size appears nowhere but in the bounds of loops whose index picks no element.
bool counts_steps(const Program& program, const std::vector<Use>& uses, const std::string& size) {
  const auto mentions = [](const std::vector<Index>& indices, const std::string& name) {
    return std::ranges::any_of(indices, [&](const Index& at) { return depends_on(at, name); });
  };
  for (const auto& [name, buffer] : buffers_of(program)) {
    if (mentions(buffer.shape, size)) return false;
  }
  bool bounds_a_range = false;
  for (const Use& use : uses) {
    if (mentions(use.access.subscripts, size)) return false;
    for (const Range& range : use.ranges) {
      if (!mentions({range.start, range.stop}, size)) continue;
      if (mentions(use.access.subscripts, range.name)) return false;
      bounds_a_range = true;
    }
  }
  return bounds_a_range;
}

}  // namespace

SizeChooser::SizeChooser(const Program& program, std::uint64_t seed)
    : program_(program), uses_(uses_in(program.body)), random_(seed) {
  for (const std::string& name : program.all_sizes()) {
    (counts_steps(program, uses_, name) ? step_counts_ : extents_).push_back(name);
  }
}

double bytes_at(const Buffer& buffer, const Sizes& sizes) {
  double bytes = byte_size(buffer.type);
  for (const Index& dimension : buffer.shape) {
    bytes *= static_cast<double>(std::max<std::int64_t>(evaluate(dimension, sizes).value_or(0), 0));
  }
  return bytes;
}

double mean_trips(const std::vector<Range>& ranges, Sizes& midpoints) {
  double trips = 1;
  for (const Range& range : ranges) {
    const std::int64_t extent = evaluate(range.extent(), midpoints).value_or(kUnknownExtent);
    const std::int64_t start = evaluate(range.start, midpoints).value_or(0);
    midpoints[range.name] = start + (extent / 2 * range.step);
    trips *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  return trips;
}

Cost SizeChooser::cost(const Sizes& sizes) const {
  Cost cost;
  for (const Parameter& parameter : program_.parameters) {
    cost.bytes += bytes_at(parameter.buffer, sizes);
  }
  for (const Use& use : uses_) {
    Sizes midpoints = sizes;
    cost.accesses += mean_trips(use.ranges, midpoints);
  }
  return cost;
}

int SizeChooser::faults(const Sizes& sizes) const {
  int count = 0;
  for (const Expr& requirement : program_.requirements) {
    if (!holds(requirement, sizes).value_or(false)) ++count;
  }
  return count + dimensions_below(0, sizes);
}

int SizeChooser::flaws(const Sizes& sizes) const {
  return faults(sizes) + dimensions_below(1, sizes);
}

int SizeChooser::dimensions_below(std::int64_t least, const Sizes& sizes) const {
  int count = 0;
  for (const Parameter& parameter : program_.parameters) {
    for (const Index& dimension : parameter.buffer.shape) {
      if (evaluate(dimension, sizes).value_or(-1) < least) ++count;
    }
  }
  return count;
}

/// Changes one size so that fewer faults are left, if that can be done.
bool SizeChooser::repair_one(Sizes& sizes, const std::string& name) const {
  const int before = faults(sizes);
  Sizes changed = sizes;
  for (const std::int64_t value : replacements(sizes.at(name), sizes)) {
    changed[name] = value;
    if (faults(changed) >= before) continue;
    sizes = changed;
    return true;
  }
  return false;
}

bool SizeChooser::repair(Sizes& sizes) const {
  // The smallest size is changed first, so that a long one is kept if it can be.
  std::vector<std::string> names = program_.all_sizes();
  std::ranges::sort(names, {}, [&](const std::string& name) { return sizes.at(name); });
  while (faults(sizes) > 0) {
    const auto helps = [&](const std::string& name) { return repair_one(sizes, name); };
    if (std::ranges::none_of(names, helps)) return false;
  }
  return true;
}

bool SizeChooser::is_cheap(const Sizes& sizes) const {
  const Cost estimate = cost(sizes);
  return estimate.accesses <= kCheapAccesses && estimate.bytes <= kCheapBytes;
}

/// Halves the size whose halving saves most, until the call is cheap or only `kept` are left.
void SizeChooser::shrink(Sizes& sizes, const Names& kept) const {
  const auto weight = [&](const Sizes& values) {
    const Cost estimate = cost(values);
    return (estimate.accesses / kCheapAccesses) + (estimate.bytes / kCheapBytes);
  };
  while (!is_cheap(sizes)) {
    std::optional<Sizes> best;
    double best_saving = 0;
    for (const std::string& name : extents_) {
      if (kept.contains(name) || sizes.at(name) <= 1) continue;
      Sizes smaller = sizes;
      smaller[name] = (sizes.at(name) / 2) | 1;
      if (sizes.at(name) <= 3) smaller[name] = sizes.at(name) - 1;
      // Among sizes that save alike, the larger goes first.
      const double saving = (weight(sizes) - weight(smaller)) * static_cast<double>(sizes.at(name));
      if (saving <= best_saving || flaws(smaller) > flaws(sizes)) continue;
      best = smaller;
      best_saving = saving;
    }
    if (!best) return;
    sizes = *best;
  }
}

Sizes SizeChooser::draw(std::span<const std::int64_t> values, const Sizes& given) {
  constexpr int kTries = 12;
  Sizes best;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    Sizes sizes = given;
    for (const std::string& name : extents_) {
      sizes.emplace(name, random_.one_of(values));
    }
    for (const std::string& name : step_counts_) {
      sizes.emplace(name, random_.one_of(kStepCounts));
    }
    if (attempt == 0 || flaws(sizes) < flaws(best)) best = sizes;
    if (flaws(best) == 0) break;
  }
  return best;
}

std::optional<Sizes> SizeChooser::main_sizes(const Sizes& typical) {
  Sizes given;
  Names kept;
  for (const std::string& name : program_.all_sizes()) {
    if (!typical.contains(name)) continue;
    const bool is_step_count = std::ranges::count(step_counts_, name) > 0;
    given[name] = is_step_count ? std::min(typical.at(name), kMostSteps) : typical.at(name);
    kept.insert(name);
  }
  Sizes sizes = draw(kModerate, given);
  // Sizes that were not given make way for those that were.
  for (const std::string& name : extents_) {
    if (!kept.contains(name) && faults(sizes) > 0) repair_one(sizes, name);
  }
  shrink(sizes, kept);
  return repair(sizes) ? std::optional(sizes) : std::nullopt;
}

std::vector<Sizes> SizeChooser::other_sizes() {
  std::vector<Sizes> chosen;
  const auto offer = [&](Sizes sizes, const Names& kept = {}) {
    if (sizes.empty() || !repair(sizes)) return;
    shrink(sizes, kept);
    shrink(sizes, {});
    if (is_cheap(sizes) && std::ranges::count(chosen, sizes) == 0) chosen.push_back(sizes);
  };

  // The smallest come first, as they make the clearest report of a fault.
  offer(draw(Values{0}));
  offer(draw(Values{1}));
  for (const std::string& name : program_.all_sizes()) {
    offer(draw(kAwkward, {{name, 0}}), {name});
  }
  for (int i = 0; i < kAwkwardDraws; ++i) {
    offer(draw(kAwkward));
  }
  offer(draw(kRound));
  offer(draw(kModerate));
  offer(draw(Values{kModerate.back()}));
  for (const std::int64_t length : kLong) {
    for (const std::string& name : extents_) {
      offer(draw(kModerate, {{name, length}}), {name});
    }
  }
  return chosen;
}

std::string at_sizes(const Program& program, const Sizes& sizes) {
  std::string text;
  for (const std::string& name : program.all_sizes()) {
    text += fmt::format("{}{}={}", text.empty() ? " at " : ", ", name, sizes.at(name));
  }
  return text;
}

}  // namespace dojo::check
