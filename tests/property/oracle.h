#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter/arguments.h"
#include "ir/program.h"
#include "property/kernel.h"

namespace dojo::property {

/// What went wrong, if anything did.
using Fault = std::optional<std::string>;

/// A kernel's inputs for each trial, and what the interpreter makes of them.
class Oracle {
 public:
  Oracle(const Kernel& kernel, const Program& program, std::uint64_t seed);

  /// Fresh copies, with the results poisoned.
  std::vector<Arguments> calls() const;
  /// Compares every array after those calls, the inputs too.
  Fault judge(const std::vector<Arguments>& outcomes) const;
  /// Judges what the interpreter makes of another program.
  Fault judge(const Program& program) const;

 private:
  std::map<std::string, double> tolerances_;
  std::vector<Arguments> before_;
  std::vector<Arguments> after_;
};

}  // namespace dojo::property
