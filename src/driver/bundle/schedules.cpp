#include "driver/bundle/schedules.h"

#include <algorithm>
#include <tuple>

#include "core/ir/fingerprint.h"
#include "core/ir/print.h"
#include "core/target/cpuinfo.h"
#include "core/target/file.h"
#include "driver/build/pipeline.h"
#include "support/hash.h"
#include "tune/store/archive.h"

namespace dojo::bundle {
namespace {

/// Of all that the expert looks at.
std::string hash_of_machine(Target target) {
  target.compiler = target.compiler_flags = target.runner = {};
  return content_hash(to_target_file(target));
}

KnownSchedule entry_for(const Task& task) {
  const store::Key key = store::key_of(task);
  return {.program = key.program,
          .family = key.family,
          .typical = key.typical,
          .instructions = std::string(name_of(task.target.instructions)),
          .threads = task.target.threads};
}

bool has_instructions_of(const store::Platform& platform, const Target& target) {
  if (platform.target == target.name && target.name != "host") return true;
  if (platform.target == "host")
    return instructions_of_model(platform.processor) == target.instructions;
  return platform.target == name_of(target.instructions);
}

/// In an order that does not depend on when they were tuned.
std::vector<store::Platform> platforms_for(const Target& target) {
  std::vector<store::Platform> platforms;
  for (const store::Summary& summary : store::Archive().list()) {
    const store::Platform& platform = summary.platform;
    if (has_instructions_of(platform, target) && std::ranges::count(platforms, platform) == 0)
      platforms.push_back(platform);
  }
  std::ranges::sort(platforms, {}, [](const store::Platform& each) {
    return std::tie(each.processor, each.target, each.compiler, each.threads);
  });
  return platforms;
}

bool is_same_task(const KnownSchedule& known, const KnownSchedule& wanted) {
  return known.program == wanted.program && known.typical == wanted.typical &&
         known.instructions == wanted.instructions && known.threads == wanted.threads;
}

/// Those from the task's own processor model come first, and then those that gained the most.
std::vector<KnownSchedule> tuned_relatives(const Task& task, std::vector<KnownSchedule> known) {
  const KnownSchedule wanted = entry_for(task);
  std::erase_if(known, [&](const KnownSchedule& each) {
    return !each.is_tuned() || each.family != wanted.family ||
           each.instructions != wanted.instructions ||
           !has_units_for(each.result.schedule, task.target);
  });
  std::ranges::sort(known, {}, [&](const KnownSchedule& each) {
    return std::tuple(!is_same_task(each, wanted), each.processor != task.processor,
                      store::relative_time(each.result));
  });
  return known;
}

}  // namespace

std::vector<KnownSchedule> schedules_for(const Task& task, Store& store) {
  KnownSchedule common = entry_for(task);
  common.kernel = to_text(sized_kernel(task));
  std::vector<KnownSchedule> all{common};
  const Optimised expert = cached_expert(task);
  all.back().machine = hash_of_machine(task.target);
  all.back().result = {.schedule = expert.schedule, .program = fingerprint(expert.program)};
  if (!store.exists()) return all;
  for (const store::Platform& platform : platforms_for(task.target)) {
    const std::optional<Measurement> best = store.best(store::task_on(task, platform));
    if (!best) continue;
    KnownSchedule& tuned = all.emplace_back(common);
    tuned.threads = platform.threads;
    tuned.processor = platform.processor;
    tuned.result = *best;
  }
  return all;
}

Pick pick_schedule(const Task& task, const std::vector<KnownSchedule>& known, Store* store) {
  if (const auto best = store != nullptr ? best_in(*store, task) : std::nullopt)
    return {FoundSchedule{best->schedule, Origin::Store}, "tuned here, from this machine's store"};
  const KnownSchedule wanted = entry_for(task);
  const std::vector<KnownSchedule> relatives = tuned_relatives(task, known);
  if (!relatives.empty() && is_same_task(relatives.front(), wanted)) {
    const KnownSchedule& tuned = relatives.front();
    const bool is_alike = tuned.processor == task.processor;
    return {FoundSchedule{tuned.result.schedule, Origin::Bundle},
            fmt::format("replayed from the bundle, tuned on {}",
                        is_alike ? "the same processor model"
                                 : tuned.processor + ", which has the same instructions")};
  }
  const std::string unused =
      relatives.empty() ? "" : "; what the bundle has tuned is for other sizes or threads";
  const std::string machine = hash_of_machine(task.target);
  for (const KnownSchedule& each : known) {
    if (is_same_task(each, wanted) && each.machine == machine)
      return {FoundSchedule{each.result.schedule, Origin::Bundle},
              "the expert's, replayed from the bundle" + unused};
  }
  return {std::nullopt, "the expert's, planned for these caches, threads and sizes" + unused};
}

std::vector<Measurement> hints_for(const Task& task, const std::vector<KnownSchedule>& known) {
  constexpr std::size_t kMostHints = 4;
  const KnownSchedule wanted = entry_for(task);
  std::vector<Measurement> hints;
  for (const KnownSchedule& relative : tuned_relatives(task, known)) {
    if (hints.size() == kMostHints) break;
    hints.push_back(is_same_task(relative, wanted) ? relative.result
                                                   : Measurement{relative.result.choices});
  }
  return hints;
}

}  // namespace dojo::bundle
