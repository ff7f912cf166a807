#include "backend/lower/steps.h"

#include <algorithm>
#include <map>

#include "backend/lower/lower.h"
#include "core/analysis/found_sizes.h"

namespace dojo {
namespace {

std::vector<Parameter> arrays_among(std::vector<Parameter> parameters) {
  std::erase_if(parameters,
                [](const Parameter& parameter) { return parameter.role == Role::Size; });
  return parameters;
}

/// Lowering the interface serves only to lower its requirements.
code::Function lower_interface(const Program& interface, const Target& target) {
  Program sizes_alone = interface;
  std::erase_if(sizes_alone.parameters,
                [](const Parameter& parameter) { return parameter.role != Role::Size; });
  code::Function function = lower(sizes_alone, target);
  function.program = interface;
  return function;
}

class StepLowerer {
 public:
  StepLowerer(const ExecutionPlan& plan, const WeightPlaces& weights, const Target& target)
      : plan_(plan),
        weights_(weights),
        target_(target),
        arguments_(arrays_among(plan.interface.parameters)),
        sizes_(plan.interface.all_sizes()),
        host_{lower_interface(plan.interface, target)} {}

  code::HostFunction run() {
    for (const Program& kernel : plan_.kernels) {
      host_.kernels.push_back(lower(kernel, target_));
    }
    for (const Index& bytes : plan_.slots) {
      host_.interface.workspace.push_back({Type::U8, {bytes}});
    }
    for (const Step& step : plan_.steps) {
      add_call(step);
    }
    if (!plan_.found_sizes.empty()) add_late_regions();
    return std::move(host_);
  }

 private:
  using Base = code::ArrayAddress::Base;

  void add_call(const Step& step) {
    code::CallKernel& call =
        host_.calls.emplace_back(code::CallKernel{.kernel = step.kernel, .layer = step.layer});
    for (const Parameter& parameter : arrays_among(plan_.kernels[step.kernel].parameters)) {
      call.arrays.push_back(address_of(step.arrays[call.arrays.size()], parameter));
    }
    for (const std::string& size : step.sizes) {
      call.sizes.push_back(address_of(size));
      call.is_late = call.is_late || call.sizes.back().is_found;
    }
    for (const auto& [size, is_one] : step.conditions) {
      call.tests.push_back({address_of(size), is_one});
      call.is_late = call.is_late || call.tests.back().size.is_found;
    }
    for (const auto& [size, error] : step.findings) {
      call.findings.push_back({.error = error});
      if (!size.empty()) call.findings.back().size = address_of(size);
    }
    if (!step.findings.empty()) call.found_at = address_of(step.found_at, {});
    if (step.repeats) call.repeats_from = start_of_loop(plan_.steps, step);
    if (call.is_late) make_room_for(step);
  }

  code::SizeAddress address_of(const std::string& size) const {
    const auto open = std::ranges::find(sizes_, size);
    if (open != sizes_.end()) return {false, static_cast<std::size_t>(open - sizes_.begin())};
    const auto found = std::ranges::find(plan_.found_sizes, size, &FoundSize::name);
    return {true, static_cast<std::size_t>(found - plan_.found_sizes.begin())};
  }

  /// A late kernel cannot be asked what workspace it needs, so it gets the most that it could.
  void make_room_for(const Step& step) {
    constexpr std::int64_t kMostPadding = 256;
    Substitution of_model;
    for (const std::string& size : plan_.kernels[step.kernel].all_sizes()) {
      of_model.emplace(size, Index::variable(step.sizes[of_model.size()]));
    }
    Index shared;
    Index per_thread;
    for (const code::Region& region : host_.kernels[step.kernel].workspace) {
      Index bytes = byte_size(region.type);
      for (const Index& extent : region.shape) {
        bytes = bytes * max(largest_extent(substitute(extent, of_model), plan_.found_sizes), 0);
      }
      Index& total = region.per_thread ? per_thread : shared;
      total = total + bytes + kMostPadding;
    }
    late_shared_ = max(late_shared_, shared + kMostPadding);
    late_per_thread_ = max(late_per_thread_, per_thread);
  }

  /// The last two serve as one.
  void add_late_regions() {
    std::vector<code::Region>& workspace = host_.interface.workspace;
    host_.found_region = workspace.size();
    workspace.push_back({Type::I64, {std::ssize(plan_.found_sizes)}});
    host_.late_region = workspace.size();
    workspace.push_back({Type::U8, {late_shared_}});
    workspace.push_back({Type::U8, {late_per_thread_}});
    workspace.back().per_thread = true;
  }

  code::ArrayAddress address_of(const Place& place, const Parameter& parameter) {
    const bool needs_device = target_.is_gpu() && !parameter.passes_by_value();
    switch (place.kind) {
      case Place::Kind::Argument: {
        const Parameter& argument = arguments_[place.number];
        if (needs_device && argument.passes_by_value())
          return {Base::Region, uploaded(place.number, byte_size(argument.buffer.type))};
        return {Base::Argument, place.number};
      }
      case Place::Kind::Constant: {
        const std::int64_t offset = weights_.offsets[place.number];
        if (needs_device && weights_.stay_on_host)
          return {Base::Region, uploaded(arguments_.size(), weights_.bytes), offset};
        return {Base::Argument, arguments_.size(), offset};
      }
      case Place::Kind::Slot: return {Base::Region, place.number};
      case Place::Kind::Nowhere: break;
    }
    return {};
  }

  /// The region that the argument is sent to, before the first call that needs it there.
  std::size_t uploaded(std::size_t argument, std::int64_t bytes) {
    std::vector<code::Region>& workspace = host_.interface.workspace;
    const auto [entry, is_new] = regions_.emplace(argument, workspace.size());
    if (is_new) {
      workspace.push_back({Type::U8, {bytes}});
      host_.calls.back().uploads.push_back({argument, entry->second, bytes});
    }
    return entry->second;
  }

  const ExecutionPlan& plan_;
  const WeightPlaces& weights_;
  const Target& target_;
  std::vector<Parameter> arguments_;
  std::vector<std::string> sizes_;
  code::HostFunction host_;
  std::map<std::size_t, std::size_t> regions_;
  Index late_shared_;
  Index late_per_thread_;
};

}  // namespace

code::HostFunction lower_steps(const ExecutionPlan& plan, const WeightPlaces& weights,
                               const Target& target) {
  return StepLowerer(plan, weights, target).run();
}

}  // namespace dojo
