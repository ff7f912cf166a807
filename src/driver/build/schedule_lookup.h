// Where a build gets schedules that are better than the expert's.
#pragma once

#include <functional>
#include <optional>

#include "tune/store/store.h"

namespace dojo {

enum class Origin : std::uint8_t { Expert, Store, Given, Bundle };

/// As JSON documents give it.
const char* origin_name(Origin origin);

struct FoundSchedule {
  Schedule schedule;
  Origin origin = Origin::Store;
};

/// Nothing leaves the kernel to the expert. So does a schedule that fails to replay or to pass.
using ScheduleLookup = std::function<std::optional<FoundSchedule>(const Task&)>;

/// What was tuned for `host` also serves the built-in target with the same instructions.
std::optional<Measurement> best_in(Store& store, const Task& task);

/// The store must outlive the result.
ScheduleLookup lookup_in(Store& store);

/// A schedule from a machine with other extensions may name a unit that would run here in its slow
/// portable form.
bool has_units_for(const Schedule& schedule, const Target& target);

}  // namespace dojo
