#include "run/check/trial.h"

#include <cstring>
#include <optional>

#include "run/check/compare.h"
#include "run/check/guarded.h"
#include "run/check/poison.h"
#include "run/check/sizes.h"

namespace dojo::check {
namespace {

using reference::Estimate;
using reference::Reference;

constexpr int kPlacements = 3;
constexpr std::string_view kWorkspace = "the workspace";

class TrialRun {
 public:
  TrialRun(const Subject& subject, const Trial& trial)
      : subject_(subject), trial_(trial), where_(at_sizes(subject.source, trial.sizes)) {
    prepare_arguments();
    prepare_workspace();
  }

  Outcome run() {
    Outcome outcome;
    try {
      reference_.emplace(subject_.source, originals_, trial_.effort.limit);
      outcome.called = true;
      if (call(Poison::First)) {
        const Positions suspects = scan_outputs();
        outcome.tally = survey(subject_.source, arguments_, *reference_, trial_.effort, trial_.seed,
                               suspects, [this](const auto&... element) { compare(element...); });
        outcome.cut_short = reference_->was_cut_short();
        outcome.inputs_suit = true;
      }
    } catch (const reference::UnsuitableInputs&) {
      outcome.inputs_suit = false;
    }
    // A reference that threw has not said how much it did.
    outcome.work = extra_work_ + (reference_ ? reference_->work() : trial_.effort.sample / 4);
    return outcome;
  }

 private:
  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    fail("check failed: {}{}", fmt::format(format, std::forward<Args>(args)...), where_);
  }

  void prepare_arguments() {
    const Program& source = subject_.source;
    arguments_.sizes = trial_.sizes;
    for (const Parameter& parameter : source.parameters) {
      if (parameter.role == Role::Size) continue;
      const Buffer& buffer = parameter.buffer;
      // Even a single trial so has inputs that end at a guard, and outputs that are not aligned.
      const int turn = trial_.variant + (parameter.role == Role::Input ? 0 : 1);
      const GuardedArray guarded(buffer.type, shape_at(buffer, trial_.sizes),
                                 static_cast<Placement>(turn % kPlacements));
      arguments_.arrays[buffer.name] = guarded.array();
      guarded_.emplace(buffer.name, guarded);
    }
    fill_inputs(source, subject_.needs, trial_.distribution, trial_.seed, arguments_);

    originals_ = arguments_;
    for (const Parameter& parameter : source.parameters) {
      const std::string& name = parameter.buffer.name;
      if (parameter.role == Role::Input) guarded_.at(name).make_read_only();
      if (parameter.role == Role::InOut) originals_.arrays[name] = arguments_.arrays[name].clone();
    }
  }

  void prepare_workspace() {
    const auto& bytes_at = subject_.candidate.workspace_bytes;
    const bool allocates_its_own = trial_.variant % 4 == 3;
    if (!bytes_at || allocates_its_own) return;
    const auto bytes = static_cast<std::int64_t>(bytes_at(trial_.sizes));
    const auto placement = static_cast<Placement>(trial_.variant % kPlacements);
    const GuardedArray guarded(Type::U8, {bytes}, placement);
    workspace_ = guarded.array();
    guarded_.emplace(kWorkspace, guarded);
  }

  /// Returns false if the code refuses inputs that may well be bad.
  bool call(Poison poison) {
    for (const Parameter& parameter : subject_.source.parameters) {
      if (parameter.role != Role::Result && parameter.role != Role::InOut) continue;
      const Array& array = arguments_.arrays.at(parameter.buffer.name);
      if (parameter.role == Role::Result) {
        fill_with(poison, array);
      } else {
        std::memcpy(array.data(), originals_.arrays.at(parameter.buffer.name).data(),
                    array.bytes());
      }
    }
    if (workspace_) fill_with_nan(*workspace_);

    std::vector<std::pair<std::string, Array>> regions;
    for (const auto& [name, guarded] : guarded_) {
      regions.emplace_back(name, guarded.array());
    }
    void* const workspace = workspace_ ? workspace_->data() : nullptr;
    const int code =
        subject_.watch.call([&] { return subject_.candidate.call(arguments_, workspace); }, where_,
                            regions, trial_.patience_seconds);
    for (const auto& [name, guarded] : guarded_) {
      if (!guarded.has_clean_margins()) reject("the library writes outside {}", name);
    }
    if (code != 0) judge_refusal(code);
    return code == 0;
  }

  /// A sample may miss the one bad subscript, so only a whole run can show that there is none.
  void judge_refusal(int code) {
    if (subject_.needs.can_fail) {
      extra_work_ += trial_.effort.sample;
      const Reference whole(subject_.source, originals_, trial_.effort.limit,
                            Reference::Mode::Whole);
      extra_work_ += whole.work();
      if (!whole.stays_in_bounds()) return;
    }
    const auto& describe = subject_.candidate.error_string;
    reject("the library returns error {}{} for valid arguments", code,
           describe ? fmt::format(" ({})", describe(code)) : "");
  }

  /// Looks at every element of every output, and returns those that deserve a comparison.
  Positions scan_outputs() {
    Positions suspects;
    std::map<std::string, std::vector<bool>> poisoned;
    for (const std::string& name : outputs_of(subject_.source)) {
      const Array& array = arguments_.arrays.at(name);
      suspects[name] = some_not_finite(array);
      const bool is_all_finite = is_float(array.type()) && suspects[name].empty();
      if (is_all_finite || subject_.source.parameter(name)->role == Role::InOut) continue;
      for_each_holding(Poison::First, array, [&](std::int64_t position) {
        poisoned.try_emplace(name, array.count()).first->second[position] = true;
      });
    }
    if (poisoned.empty()) return suspects;

    if (!call(Poison::Second)) reject("the library refuses arguments that it took before");
    for (const auto& entry : poisoned) {
      const Array& array = arguments_.arrays.at(entry.first);
      for_each_holding(Poison::Second, array, [&](std::int64_t position) {
        if (entry.second[position]) reject_unwritten(entry.first, array, position);
      });
    }
    return suspects;
  }

  void reject_unwritten(const std::string& name, const Array& array, std::int64_t position) {
    // On some inputs a scatter leaves gaps itself, and then this throws UnsuitableInputs.
    const auto expected = std::make_unique<reference::Run>();
    reference_->read(name, {.first = position}, trial_.effort.sample, *expected);
    reject("the library leaves {} unwritten", element_at(name, array, position));
  }

  void compare(const std::string& name, const Array& array, std::int64_t position,
               const Estimate& expected) const {
    if (const auto fault = mismatch(name, array, position, expected)) reject("{}", *fault);
  }

  const Subject& subject_;
  const Trial& trial_;
  std::string where_;
  std::map<std::string, GuardedArray> guarded_;
  Arguments arguments_;
  /// The same, but with copies of the arrays that the call updates.
  Arguments originals_;
  std::optional<Array> workspace_;
  std::optional<Reference> reference_;
  std::int64_t extra_work_ = 0;
};

}  // namespace

Outcome run_trial(const Subject& subject, const Trial& trial) {
  return TrialRun(subject, trial).run();
}

}  // namespace dojo::check
