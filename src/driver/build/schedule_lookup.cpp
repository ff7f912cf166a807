#include "driver/build/schedule_lookup.h"

#include <algorithm>

#include "core/moves/kinds.h"
#include "core/target/host.h"
#include "core/target/units.h"

namespace dojo {

const char* origin_name(Origin origin) {
  switch (origin) {
    case Origin::Expert: return "expert";
    case Origin::Store: return "store";
    case Origin::Given: return "given";
    case Origin::Bundle: return "bundle";
  }
  internal_error("unknown origin");
}

bool has_units_for(const Schedule& schedule, const Target& target) {
  return std::ranges::none_of(schedule, [&](const Move& move) {
    const bool names_unit = move.kind == kTensorise.name && !move.arguments.empty();
    const MatrixUnit* unit = names_unit ? unit_named(move.arguments.back()) : nullptr;
    return unit != nullptr && std::ranges::count(units_of(target), unit) == 0;
  });
}

std::optional<Measurement> best_in(Store& store, const Task& task) {
  if (!store.exists()) return std::nullopt;
  if (std::optional<Measurement> best = store.best(task)) return best;
  if (task.target.name != name_of(host_instructions())) return std::nullopt;
  Task on_host = task;
  on_host.target.name = "host";
  const std::optional<Measurement> best = store.best(on_host);
  return best && has_units_for(best->schedule, task.target) ? best : std::nullopt;
}

ScheduleLookup lookup_in(Store& store) {
  return [&store](const Task& task) -> std::optional<FoundSchedule> {
    const std::optional<Measurement> best = best_in(store, task);
    return best ? std::optional(FoundSchedule{best->schedule}) : std::nullopt;
  };
}

}  // namespace dojo
