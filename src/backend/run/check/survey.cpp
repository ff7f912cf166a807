#include "backend/run/check/survey.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "backend/run/check/sampler.h"

namespace dojo::check {
namespace {

using reference::Estimate;
using reference::Segment;

/// However costly its segments, a sample has this many, unless it meets the limit on all work.
constexpr std::int64_t kLeastSegments = 32;
/// Of a visit to one element.
constexpr std::int64_t kVisitCost = 12;

/// A sample of this many meets every lane of every accumulator in a register tile.
constexpr std::int64_t kThoroughSample = 32768;

/// Of one output's sample.
struct Counts {
  std::int64_t sampled = 0;
  std::int64_t known = 0;
  /// With a bound below 5% of the value, and below 0.2%.
  std::int64_t tight = 0;
  std::int64_t sharp = 0;
  /// Tight, and not 0.
  std::int64_t telling = 0;
  bool starved = false;

  void add(const Estimate& estimate, Type type) {
    constexpr double kUnderflow = 1e-30;
    const double size =
        std::abs(is_float(type) ? estimate.real : static_cast<double>(estimate.integer));
    ++known;
    if (estimate.error > (0.05 * size) + kUnderflow) return;
    ++tight;
    if (estimate.error <= (0.002 * size) + kUnderflow) ++sharp;
    if (size > kUnderflow) ++telling;
  }

  Power power(std::int64_t elements) const {
    if (starved || 4 * tight < 3 * sampled) return Power::Loose;
    if (16 * telling < sampled) return Power::Trivial;
    const bool is_large = sampled >= std::min(elements, kThoroughSample);
    return is_large && 8 * sharp >= 7 * sampled ? Power::Thorough : Power::Coarse;
  }
};

struct Surveyor {
  reference::Reference& reference;
  const ElementVisitor& visit;
  std::unique_ptr<reference::Run> expected = std::make_unique<reference::Run>();

  /// Returns false if the reference's work would pass `limit`.
  bool read(const std::string& name, const Array& array, const Segment& segment, std::int64_t limit,
            Counts& counts) {
    if (!reference.read(name, segment, limit - reference.work(), *expected)) return false;
    counts.sampled += segment.count;
    for (int lane = 0; lane < segment.count; ++lane) {
      const Estimate estimate = expected->get(lane);
      if (estimate.is_unknown()) continue;
      counts.add(estimate, array.type());
      if (visit) visit(name, array, segment.position(lane), estimate);
    }
    return true;
  }

  Counts sample(const std::string& name, const Array& array, const Effort& effort,
                std::uint64_t seed) {
    Counts counts;
    Sampler sampler(array.shape(), seed);
    std::int64_t spent = 0;
    for (std::int64_t segments = 0; spent <= effort.sample; ++segments) {
      const std::optional<Segment> segment = sampler.next();
      if (!segment) break;
      const std::int64_t before = reference.work();
      if (!read(name, array, *segment, effort.limit, counts)) {
        counts.starved = segments < kLeastSegments / 4;
        break;
      }
      const std::int64_t cost = reference.work() - before + (kVisitCost * segment->count);
      spent += std::min(cost, (effort.sample / kLeastSegments) + 1);
    }
    return counts;
  }
};

}  // namespace

std::vector<std::string> outputs_of(const Program& program) {
  std::vector<std::string> names;
  for (const Parameter& parameter : program.parameters) {
    const bool is_written = parameter.role == Role::Result || parameter.role == Role::InOut;
    if (is_written) names.push_back(parameter.buffer.name);
  }
  return names;
}

Tally survey(const Program& program, const Arguments& arguments, reference::Reference& reference,
             const Effort& effort, std::uint64_t seed, const Positions& suspects,
             const ElementVisitor& visit) {
  Surveyor surveyor{.reference = reference, .visit = visit};
  Tally tally;
  const std::vector<std::string> outputs = outputs_of(program);
  const std::int64_t limit = std::max(effort.limit, reference.work() + effort.sample);
  for (const std::string& name : outputs) {
    const Array& array = arguments.arrays.at(name);
    // Even after others have used up the limit, an output has its share of the sample.
    const std::int64_t share = effort.sample / std::ssize(outputs);
    const Effort own{share, std::max(limit, reference.work() + share)};
    if (const auto found = suspects.find(name); found != suspects.end()) {
      Counts ignored;  // They are no fair sample, and may come up again.
      for (const std::int64_t position : found->second) {
        if (!surveyor.read(name, array, {.first = position}, own.limit, ignored)) break;
      }
    }
    const Counts counts = surveyor.sample(name, array, own, seed);
    tally.elements += array.count();
    tally.known += counts.known;
    tally.tight += counts.tight;
    tally.starved = tally.starved || counts.starved;
    tally.power = std::min(tally.power, counts.power(array.count()));
  }
  return tally;
}

}  // namespace dojo::check
