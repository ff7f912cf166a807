#include "driver/build/schedule_lookup.h"

#include "core/target/host.h"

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

std::optional<Measurement> best_in(Store& store, const Task& task) {
  if (!store.exists()) return std::nullopt;
  if (std::optional<Measurement> best = store.best(task)) return best;
  if (task.target.name != name_of(host_instructions())) return std::nullopt;
  Task on_host = task;
  on_host.target.name = "host";
  return store.best(on_host);
}

ScheduleLookup lookup_in(Store& store) {
  return [&store](const Task& task) -> std::optional<FoundSchedule> {
    const std::optional<Measurement> best = best_in(store, task);
    return best ? std::optional(FoundSchedule{best->schedule}) : std::nullopt;
  };
}

}  // namespace dojo
