// One set of sizes and inputs, in guarded memory, on which the code under test is called.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "backend/run/check.h"
#include "backend/run/check/guarded.h"
#include "backend/run/check/inputs.h"
#include "backend/run/check/poison.h"
#include "backend/run/child.h"

namespace dojo::check {

/// What all trials of one check share.
struct Subject {
  const Program& source;
  const Needs& needs;
  const Candidate& candidate;
  const Watch& watch;
};

struct Trial {
  Sizes sizes;
  Distribution distribution;
  std::uint64_t seed = 0;
  /// Decides how the arrays are placed, and whether the call gets a workspace.
  int variant = 0;
  double patience_seconds = 0;
};

class GuardedCall {
 public:
  GuardedCall(const Subject& subject, const Trial& trial);

  /// Returns the code's status. It may be made again. Rejects code that writes outside an array.
  int make(Poison poison, Stale stale);
  bool has_workspace() const { return workspace_ && workspace_->count() > 0; }

  const Arguments& arguments() const { return arguments_; }
  /// The same, but with the first values of the arrays that a call updates.
  const Arguments& originals() const { return originals_; }
  /// The same inputs, with outputs of their own in the state in which a call finds them.
  Arguments copy(Poison poison) const;

  [[noreturn]] void reject_for(const std::string& fault) const;
  [[noreturn]] void reject_status(int status) const;

 private:
  void prepare_arguments(const Trial& trial);
  void prepare_workspace(const Trial& trial);
  void reset_outputs(const Arguments& arguments, Poison poison) const;

  const Subject& subject_;
  double patience_seconds_;
  std::string where_;
  std::map<std::string, GuardedArray> guarded_;
  Arguments arguments_;
  Arguments originals_;
  std::optional<Array> workspace_;
};

}  // namespace dojo::check
