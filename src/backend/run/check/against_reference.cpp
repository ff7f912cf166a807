#include "backend/run/check/against_reference.h"

#include <algorithm>
#include <optional>

#include "backend/run/check/compare.h"

namespace dojo::check {
namespace {

using reference::Estimate;
using reference::Reference;

class ReferenceTrial {
 public:
  ReferenceTrial(const Subject& subject, const Trial& trial, const Effort& effort)
      : subject_(subject), seed_(trial.seed), effort_(effort), call_(subject, trial) {}

  ReferenceOutcome run() {
    ReferenceOutcome outcome;
    try {
      reference_.emplace(subject_.source, call_.originals(), effort_.limit);
      outcome.called = true;
      if (call(Poison::First, Stale::Nan)) {
        const Positions suspects = scan_outputs();
        if (call_.has_workspace() && are_all_finite(suspects))
          call_again(Poison::First, Stale::Large);
        outcome.tally = survey(subject_.source, call_.arguments(), *reference_, effort_, seed_,
                               suspects, [this](const auto&... element) { compare(element...); });
        outcome.cut_short = reference_->was_cut_short();
        outcome.inputs_suit = true;
      }
    } catch (const reference::UnsuitableInputs&) {
      outcome.inputs_suit = false;
    }
    // A reference that threw has not said how much it did.
    outcome.work = extra_work_ + (reference_ ? reference_->work() : effort_.sample / 4);
    return outcome;
  }

 private:
  /// Returns false if the code refuses inputs that may well be bad.
  bool call(Poison poison, Stale stale) {
    const int status = call_.make(poison, stale);
    if (status != 0) judge_refusal(status);
    return status == 0;
  }

  void call_again(Poison poison, Stale stale) {
    if (!call(poison, stale)) call_.reject_for("the library refuses arguments that it took before");
  }

  static bool are_all_finite(const Positions& suspects) {
    return std::ranges::all_of(suspects, [](const auto& output) { return output.second.empty(); });
  }

  /// A sample may miss the one bad subscript, so only a whole run can show that there is none.
  void judge_refusal(int status) {
    if (subject_.needs.can_fail) {
      extra_work_ += effort_.sample;
      const Reference whole(subject_.source, call_.originals(), effort_.limit,
                            Reference::Mode::Whole);
      extra_work_ += whole.work();
      if (!whole.stays_in_bounds()) return;
    }
    call_.reject_status(status);
  }

  /// Looks at every element of every output, and returns those that deserve a comparison.
  Positions scan_outputs() {
    Positions suspects;
    std::map<std::string, std::vector<bool>> poisoned;
    for (const std::string& name : outputs_of(subject_.source)) {
      const Array& array = call_.arguments().arrays.at(name);
      suspects[name] = some_not_finite(array);
      const bool is_all_finite = is_float(array.type()) && suspects[name].empty();
      if (is_all_finite || subject_.source.parameter(name)->role == Role::InOut) continue;
      for_each_holding(Poison::First, array, [&](std::int64_t position) {
        poisoned.try_emplace(name, array.count()).first->second[position] = true;
      });
    }
    if (poisoned.empty()) return suspects;

    call_again(Poison::Second, Stale::Nan);
    for (const auto& entry : poisoned) {
      const Array& array = call_.arguments().arrays.at(entry.first);
      for_each_holding(Poison::Second, array, [&](std::int64_t position) {
        if (entry.second[position]) reject_unwritten(entry.first, array, position);
      });
    }
    return suspects;
  }

  void reject_unwritten(const std::string& name, const Array& array, std::int64_t position) {
    // On some inputs a scatter leaves gaps itself, and then this throws UnsuitableInputs.
    const auto expected = std::make_unique<reference::Run>();
    reference_->read(name, {.first = position}, effort_.sample, *expected);
    call_.reject_for(
        fmt::format("the library leaves {} unwritten", element_at(name, array, position)));
  }

  void compare(const std::string& name, const Array& array, std::int64_t position,
               const Estimate& expected) const {
    if (const auto fault = mismatch(name, array, position, expected)) call_.reject_for(*fault);
  }

  const Subject& subject_;
  std::uint64_t seed_;
  Effort effort_;
  GuardedCall call_;
  std::optional<Reference> reference_;
  std::int64_t extra_work_ = 0;
};

}  // namespace

ReferenceOutcome compare_with_reference(const Subject& subject, const Trial& trial,
                                        const Effort& effort) {
  return ReferenceTrial(subject, trial, effort).run();
}

}  // namespace dojo::check
