#include "run/check/survey.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "run/check/sampler.h"

namespace dojo::check {
namespace {

using reference::Estimate;
using reference::Segment;

/// However costly its segments, a sample has this many, unless it meets the limit on all work.
constexpr std::int64_t kLeastSegments = 32;
/// Of a visit to one element.
constexpr std::int64_t kVisitCost = 12;

bool is_tight(const Estimate& estimate, Type type) {
  constexpr double kShare = 0.05;
  constexpr double kUnderflow = 1e-30;
  const double size =
      std::abs(is_float(type) ? estimate.real : static_cast<double>(estimate.integer));
  return estimate.error <= (kShare * size) + kUnderflow;
}

struct Surveyor {
  reference::Reference& reference;
  const ElementVisitor& visit;
  std::unique_ptr<reference::Run> expected = std::make_unique<reference::Run>();
  Tally tally;

  /// Returns false if the reference's work would pass `limit`.
  bool read(const std::string& name, const Array& array, const Segment& segment,
            std::int64_t limit) {
    if (!reference.read(name, segment, limit - reference.work(), *expected)) return false;
    tally.sampled += segment.count;
    for (int lane = 0; lane < segment.count; ++lane) {
      const Estimate estimate = expected->get(lane);
      if (estimate.is_unknown()) continue;
      ++tally.known;
      if (is_tight(estimate, array.type())) ++tally.tight;
      if (visit) visit(name, array, segment.position(lane), estimate);
    }
    return true;
  }

  void sample(const std::string& name, const Array& array, const Effort& effort,
              std::uint64_t seed) {
    Sampler sampler(array.shape(), seed);
    std::int64_t spent = 0;
    for (std::int64_t segments = 0; spent <= effort.sample; ++segments) {
      const std::optional<Segment> segment = sampler.next();
      if (!segment) return;
      const std::int64_t before = reference.work();
      if (!read(name, array, *segment, effort.limit)) {
        tally.starved = tally.starved || segments < kLeastSegments / 4;
        return;
      }
      const std::int64_t cost = reference.work() - before + (kVisitCost * segment->count);
      spent += std::min(cost, (effort.sample / kLeastSegments) + 1);
    }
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
  const std::vector<std::string> outputs = outputs_of(program);
  const std::int64_t limit = std::max(effort.limit, reference.work() + effort.sample);
  for (const std::string& name : outputs) {
    const Array& array = arguments.arrays.at(name);
    // Even after others have used up the limit, an output has its share of the sample.
    const std::int64_t share = effort.sample / std::ssize(outputs);
    const Effort own{share, std::max(limit, reference.work() + share)};
    if (const auto found = suspects.find(name); found != suspects.end()) {
      const Tally before = surveyor.tally;
      for (const std::int64_t position : found->second) {
        if (!surveyor.read(name, array, {.first = position}, own.limit)) break;
      }
      surveyor.tally = before;  // They are no fair sample, and may come up again.
    }
    surveyor.tally.elements += array.count();
    surveyor.sample(name, array, own, seed);
  }
  return surveyor.tally;
}

}  // namespace dojo::check
