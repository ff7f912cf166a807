#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/interpreter/arguments.h"
#include "core/ir/program.h"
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
  /// One more call, if the kernel takes indices, with some of them out of range. Its outputs are
  /// unspecified, but it must stay inside its arrays.
  const std::optional<Arguments>& bad_call() const { return bad_call_; }
  /// Compares every array after calls(), the inputs too.
  Fault judge(const std::vector<Arguments>& outcomes) const;
  /// Judges what the interpreter makes of another program.
  Fault judge(const Program& program) const;

 private:
  std::map<std::string, double> tolerances_;
  std::vector<Arguments> before_;
  std::vector<Arguments> after_;
  std::optional<Arguments> bad_call_;
};

}  // namespace dojo::property
