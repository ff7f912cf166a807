// The schedules that travel in a bundle, and the choice among them where it lands.
#pragma once

#include "driver/build/schedule_lookup.h"

namespace dojo::bundle {

struct KnownSchedule {
  /// In the notation, with the task's sizes fixed.
  std::string kernel;
  /// As in the store's key.
  std::string program;
  std::string family;
  std::string typical;
  /// The name of a built-in target.
  std::string instructions;
  std::int64_t threads = 1;
  /// Of the expert's: a hash of the description that it planned for.
  std::string machine;
  /// Of a tuned one: where it was timed.
  std::string processor;
  Measurement result;

  bool is_tuned() const { return !processor.empty(); }
};

/// The expert's for the task's target, and the store's best from each machine with its
/// instructions.
std::vector<KnownSchedule> schedules_for(const Task& task, Store& store);

struct Pick {
  /// Nothing leaves it to the expert.
  std::optional<FoundSchedule> recalled;
  /// As in `tuned on this processor model, from the bundle`.
  std::string reason;
};

/// `store` is the one of the machine that the task is for, or null.
Pick pick_schedule(const Task& task, const std::vector<KnownSchedule>& known, Store* store);

/// What a search of the task should try first.
std::vector<Measurement> hints_for(const Task& task, const std::vector<KnownSchedule>& known);

}  // namespace dojo::bundle
