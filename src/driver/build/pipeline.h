// Small steps of a build, which the tuner and the bundles take too.
#pragma once

#include "backend/emit/names.h"
#include "backend/run/compile.h"
#include "backend/run/timing.h"
#include "driver/build/build.h"

namespace dojo {

/// Runs one phase of a build, and notes how long it took.
template <class Work>
auto timed(Build& built, const char* phase, const Work& work) {
  const Stopwatch stopwatch;
  if constexpr (std::is_void_v<decltype(work())>) {
    work();
    built.phases.push_back({phase, stopwatch.seconds()});
  } else {
    auto result = work();
    built.phases.push_back({phase, stopwatch.seconds()});
    return result;
  }
}

/// What the packed calls of one target's code start with, given what the library's do.
std::string name_of_variant(const std::string& exports, const Build& built, std::size_t variant);
/// In the notation, under a name that tells it from the other targets'.
std::string text_of_variant(Program optimised, const Build& built, std::size_t variant);

/// find_compiler(), or if this machine's C compiler has gone, the one that was last found. That
/// serves only to find in the cache what it compiled.
Compiler last_known_compiler(const Target& target);
/// Asked once of each installation, and then cached.
std::string compiler_name(const Compiler& compiler);
/// With the compiler and the processor that its times depend on.
Task task_for(Program kernel, const Sizes& fixed, const Sizes& typical, const Target& target);
/// What the task's schedules apply to.
Program sized_kernel(const Task& task);
/// The expert's work, whose moves are cached.
Optimised cached_expert(const Task& task);
/// Opens whatever array statements the moves leave.
Optimised play_and_open(const Program& program, Schedule schedule);
/// A schedule as the lines that the cache keeps, and back.
std::vector<std::string> lines_of(const Schedule& schedule);
Schedule schedule_from(const std::vector<std::string>& lines);

[[noreturn]] void fail_for_lack_of_constant(const std::string& parameter);

/// A warning, if the target is a GPU and would run some long loops on one of its threads.
std::optional<std::string> warning_of_one_thread(const Program& optimised, const Target& target);

}  // namespace dojo
