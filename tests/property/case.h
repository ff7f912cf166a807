// One case of the property: a program, a schedule, a target and a C compiler, all from one seed.
#pragma once

#include <optional>

#include "core/moves/move.h"
#include "core/target/target.h"
#include "property/batch.h"
#include "property/random.h"

namespace dojo::property {

class Case {
 public:
  Case(std::uint64_t seed, Hardware hardware);

  /// Does everything that comes before the C compiler.
  Fault prepare();
  /// After prepare() has found no fault. It points into this case.
  Job job() const;
  const Command& compiler() const { return compiler_; }
  const Schedule& schedule() const { return schedule_; }
  bool is_by_expert() const { return is_by_expert_; }

  /// Drops the moves that a failure does not need, and tells all that is known of it.
  std::string explain(std::string fault);

 private:
  void choose_schedule();
  Fault translate();
  Fault fault_with(const Schedule& schedule);

  std::uint64_t seed_;
  Random random_;
  Kernel kernel_;
  Target target_;
  Command compiler_;
  bool is_by_expert_;
  bool always_threads_;
  Program source_;
  std::optional<Oracle> oracle_;
  Schedule schedule_;
  Program optimised_;
  CSource code_;
};

}  // namespace dojo::property
