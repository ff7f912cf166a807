// Tasks and measurements in the form in which they are kept.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tune/store/store.h"

namespace dojo::store {

/// A task in one user's words. Its measurements keep those words, so that storing one replays
/// nothing, and only a reader with other names pays for a translation.
struct Spelling {
  /// In the notation.
  std::string kernel;
  Sizes fixed;
  Sizes typical;
  bool operator==(const Spelling&) const = default;
};

/// What a task's times depend on, beside its kernel and sizes.
struct Platform {
  std::string processor;
  std::string target;
  std::string compiler;
  std::int64_t threads = 1;
  bool operator==(const Platform&) const = default;
};

/// What a task is found by. It holds no name.
struct Key {
  /// The kernel's fingerprints, with its fixed sizes put in and without.
  std::string program;
  std::string family;
  std::string typical;
  Platform platform;
};

/// What is known of one spelling of a task.
struct Results {
  Spelling spelling;
  Platform platform;
  std::optional<Measurement> best;
  std::vector<Measurement> history;
};

Platform platform_of(const Task& task);
/// The same kernel and sizes, as the store knows them on another platform.
Task task_on(Task task, const Platform& platform);
Spelling spelling_of(const Task& task);
Key key_of(const Task& task);
/// Fails unless the sizes suit the kernel.
Key key_of(const Program& kernel, const Spelling& spelling, const Platform& platform);

std::string_view fate_name(Fate fate);
std::optional<Fate> fate_named(std::string_view name);

/// Its time over the expert's, which a change in the machine's load does not move. Infinite if it
/// was not timed.
double relative_time(const Measurement& measurement);

}  // namespace dojo::store
