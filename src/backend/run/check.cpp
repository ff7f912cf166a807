#include "backend/run/check.h"

#include <algorithm>

#include "backend/run/check/checker.h"
#include "backend/run/check/survey.h"
#include "backend/run/plain/program.h"
#include "core/ir/control.h"
#include "support/text.h"

namespace dojo {
namespace {

using check::Distribution;
using check::Tally;

constexpr check::Effort kProbeEffort{4'000'000, 300'000'000};

enum class Fit : std::uint8_t { Suits, Loose, Fails };

Fit probe(const Program& source, const check::Needs& needs, const Arguments& arguments) {
  using reference::Reference;
  try {
    // A sample might miss the one subscript that is out of bounds.
    const auto mode = needs.can_fail ? Reference::Mode::Whole : Reference::Mode::OnDemand;
    Reference reference(source, arguments, kProbeEffort.limit, mode);
    if (reference.was_cut_short()) return Fit::Suits;
    const Tally tally = check::survey(source, arguments, reference, kProbeEffort, 0);
    return tally.starved || tally.is_convincing() ? Fit::Suits : Fit::Loose;
  } catch (const reference::UnsuitableInputs&) {
    return Fit::Fails;
  }
}

bool finishes(plain::PlainProgram& plain, const Program& source, Arguments arguments) {
  for (const std::string& name : check::outputs_of(source)) {
    Array& array = arguments.arrays.at(name);
    array = source.parameter(name)->role == Role::InOut ? array.clone()
                                                        : Array(array.type(), array.shape());
  }
  return plain.run(arguments).finished;
}

}  // namespace

void CheckReport::add(const CheckReport& other, const std::string& prefix) {
  calls += other.calls;
  elements += other.elements;
  compared += other.compared;
  wants_more_time = wants_more_time || (other.wants_more_time && !other.caveats.empty());
  for (const std::string& caveat : other.caveats) {
    if (std::ranges::count(caveats, prefix + caveat) == 0) caveats.push_back(prefix + caveat);
  }
  for (const std::string& change : other.stand_ins) {
    if (std::ranges::count(stand_ins, change) == 0) stand_ins.push_back(change);
  }
}

std::string CheckReport::summary() const {
  return fmt::format("compared {} of {} outputs with the reference in {} call{}{}", compared,
                     elements, calls, calls == 1 ? "" : "s",
                     stand_ins.empty() ? "" : ", also built with " + listed(stand_ins));
}

CheckReport check_candidate(const Program& source, const Candidate& candidate,
                            const CheckOptions& options, const Watch& watch) {
  const check::Needs needs = check::needs_of(source);
  return check::run_trials({source, needs, candidate, watch}, options);
}

CheckReport check_library(const Program& source, const Library& library,
                          const CheckOptions& options, const Watch& watch) {
  Candidate candidate{
      .call = [&](const Arguments& arguments,
                  void* workspace) { return library.call(arguments, workspace); },
      .workspace_bytes = [&](const Sizes& sizes) { return library.workspace_bytes(sizes); },
      .error_string = [&](int code) { return library.error_string(code); },
  };
  if (library.is_remote()) candidate.workspace_bytes = nullptr;
  CheckOptions fitted = options;
  fitted.is_emulated = options.is_emulated || library.is_emulated();
  return check_candidate(source, candidate, fitted, watch);
}

Arguments make_arguments(const Program& source, const Sizes& sizes, std::uint64_t seed) {
  Arguments arguments{.sizes = sizes};
  for (const Parameter& parameter : source.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer& buffer = parameter.buffer;
    arguments.arrays[buffer.name] = Array(buffer.type, check::shape_at(buffer, sizes));
  }
  check::fill_suitably(source, arguments, seed);
  return arguments;
}

void check::fill_suitably(const Program& source, const Arguments& arguments, std::uint64_t seed) {
  const check::Needs needs = check::needs_of(source);
  std::optional<Distribution> fallback;
  Distribution distribution;
  plain::PlainProgram plain(source, /*is_long=*/true);
  for (bool more = true; more;) {
    check::fill_inputs(source, needs, distribution, seed, arguments);
    const bool may_not_end = has_while(source.body);
    if (may_not_end && finishes(plain, source, arguments)) return;
    const Fit fit = may_not_end ? Fit::Fails : probe(source, needs, arguments);
    if (fit == Fit::Suits) return;
    if (fit == Fit::Loose && !fallback) fallback = distribution;
    more = distribution.advance(needs, fit == Fit::Fails);
  }
  if (has_while(source.body)) fail("{}", kNoSuitableInputs);
  check::fill_inputs(source, needs, fallback.value_or(Distribution{}), seed, arguments);
}

}  // namespace dojo
