#include "tune/store/records.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/ir/fingerprint.h"
#include "core/ir/print.h"

namespace dojo::store {
namespace {

/// In the order of the enumeration.
constexpr std::array<std::string_view, 6> kFateNames{"timed", "wrong",         "crashed",
                                                     "hung",  "out_of_memory", "not_compiled"};

}  // namespace

Platform platform_of(const Task& task) {
  return {task.processor, task.target.name, task.compiler, task.target.threads};
}

Task task_on(Task task, const Platform& platform) {
  task.processor = platform.processor;
  task.compiler = platform.compiler;
  task.target.name = platform.target;
  task.target.threads = static_cast<int>(platform.threads);
  return task;
}

Spelling spelling_of(const Task& task) { return {to_text(task.kernel), task.fixed, task.typical}; }

Key key_of(const Task& task) {
  return key_of(task.kernel, {.fixed = task.fixed, .typical = task.typical}, platform_of(task));
}

Key key_of(const Program& kernel, const Spelling& spelling, const Platform& platform) {
  const Program program = fix_sizes(kernel, spelling.fixed);
  std::string typical;
  for (const std::string& size : program.all_sizes()) {
    if (!typical.empty()) typical += ' ';
    typical += spelling.typical.contains(size) ? std::to_string(spelling.typical.at(size)) : "-";
  }
  return {fingerprint(program), fingerprint(kernel), typical, platform};
}

std::string_view fate_name(Fate fate) { return kFateNames.at(static_cast<std::size_t>(fate)); }

std::optional<Fate> fate_named(std::string_view name) {
  const auto* found = std::ranges::find(kFateNames, name);
  if (found == kFateNames.end()) return std::nullopt;
  return static_cast<Fate>(found - kFateNames.begin());
}

double relative_time(const Measurement& measurement) {
  if (measurement.fate != Fate::Timed || measurement.seconds <= 0) {
    return std::numeric_limits<double>::infinity();
  }
  return measurement.expert_seconds > 0 ? measurement.seconds / measurement.expert_seconds : 1;
}

}  // namespace dojo::store
