#include "backend/run/check/call.h"

#include <cstring>

#include "backend/run/check/failure.h"
#include "backend/run/check/sizes.h"
#include "backend/run/check/survey.h"

namespace dojo::check {
namespace {

constexpr int kPlacements = 3;
constexpr std::string_view kWorkspace = "the workspace";

}  // namespace

GuardedCall::GuardedCall(const Subject& subject, const Trial& trial)
    : subject_(subject),
      patience_seconds_(trial.patience_seconds),
      where_(at_sizes(subject.source, trial.sizes)) {
  prepare_arguments(trial);
  prepare_workspace(trial);
}

void GuardedCall::prepare_arguments(const Trial& trial) {
  const Program& source = subject_.source;
  arguments_.sizes = trial.sizes;
  for (const Parameter& parameter : source.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer& buffer = parameter.buffer;
    // Even a single trial so has inputs that end at a guard, and outputs that are not aligned.
    const int turn = trial.variant + (parameter.role == Role::Input ? 0 : 1);
    const GuardedArray guarded(buffer.type, shape_at(buffer, trial.sizes),
                               static_cast<Placement>(turn % kPlacements));
    arguments_.arrays[buffer.name] = guarded.array();
    guarded_.emplace(buffer.name, guarded);
  }
  fill_inputs(source, subject_.needs, trial.distribution, trial.seed, arguments_);

  originals_ = arguments_;
  for (const Parameter& parameter : source.parameters) {
    const std::string& name = parameter.buffer.name;
    if (parameter.role == Role::Input) guarded_.at(name).make_read_only();
    if (parameter.role == Role::InOut) originals_.arrays[name] = arguments_.arrays[name].clone();
  }
}

void GuardedCall::prepare_workspace(const Trial& trial) {
  const auto& workspace_bytes = subject_.candidate.workspace_bytes;
  const bool allocates_its_own = trial.variant % 4 == 3;
  if (!workspace_bytes || allocates_its_own) return;
  const auto bytes = static_cast<std::int64_t>(workspace_bytes(trial.sizes));
  const auto placement = static_cast<Placement>(trial.variant % kPlacements);
  const GuardedArray guarded(Type::U8, {bytes}, placement);
  workspace_ = guarded.array();
  guarded_.emplace(kWorkspace, guarded);
}

void GuardedCall::reset_outputs(const Arguments& arguments, Poison poison) const {
  for (const std::string& name : outputs_of(subject_.source)) {
    const Array& array = arguments.arrays.at(name);
    if (subject_.source.parameter(name)->role == Role::Result) {
      fill_with(poison, array);
    } else {
      std::memcpy(array.data(), originals_.arrays.at(name).data(), array.bytes());
    }
  }
}

Arguments GuardedCall::copy(Poison poison) const {
  Arguments copied = arguments_;
  for (const std::string& name : outputs_of(subject_.source)) {
    Array& array = copied.arrays.at(name);
    array = Array(array.type(), array.shape());
  }
  reset_outputs(copied, poison);
  return copied;
}

int GuardedCall::make(Poison poison, Stale stale) {
  reset_outputs(arguments_, poison);
  if (workspace_) fill_with(stale, *workspace_);

  std::vector<std::pair<std::string, Array>> regions;
  for (const auto& [name, guarded] : guarded_) {
    regions.emplace_back(name, guarded.array());
  }
  void* const workspace = workspace_ ? workspace_->data() : nullptr;
  const int status =
      subject_.watch.call([&] { return subject_.candidate.call(arguments_, workspace); }, where_,
                          regions, patience_seconds_);
  for (const auto& [name, guarded] : guarded_) {
    if (!guarded.has_clean_margins()) reject_for("the library writes outside " + name);
  }
  return status;
}

void GuardedCall::reject_for(const std::string& fault) const { reject("{}{}", fault, where_); }

void GuardedCall::reject_status(int status) const {
  const auto& describe = subject_.candidate.error_string;
  reject_for(fmt::format("the library returns error {}{} for valid arguments", status,
                         describe ? fmt::format(" ({})", describe(status)) : ""));
}

}  // namespace dojo::check
