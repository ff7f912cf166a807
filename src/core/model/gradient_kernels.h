// The kernels that a model's gradient calls, each made once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/grad/plan.h"
#include "core/ir/spelling.h"
#include "core/model/model.h"

namespace dojo::grad {

/// As the public GradientHints.
struct Hints {
  std::vector<Program> rules;
  bool has_finite_products = false;
};

/// A kernel that gives the slopes of some of another's parameters.
struct SlopeKernel {
  std::string name;
  std::vector<std::string> wrt;
};

class GradientKernels {
 public:
  explicit GradientKernels(const Hints& hints) : hints_(hints) {}

  /// The kernel, with each `inout` parameter as an input and one more result.
  const Program& without_updates(const Program& kernel);
  /// Between them they give at least those slopes. `kernel` must have come from without_updates().
  std::vector<SlopeKernel> gradients(const Program& kernel, const std::vector<std::string>& wrt);
  /// Calls that give a tensor like `like`: all zeros, or the sum of two.
  KernelCall zeros(const Buffer& like);
  KernelCall sum(const Buffer& like, const std::string& first, const std::string& second);

  const Program& named(const std::string& name) const { return kernels_.at(name); }

 private:
  const Program& remembered(const std::vector<std::string>& key,
                            const std::function<Program()>& make);
  SlopeKernel derived(const Program& kernel, const std::vector<std::string>& wrt, Guards guards);
  KernelCall elementwise(const std::string& stem, const Buffer& like,
                         const std::vector<CallArgument>& terms);

  const Hints& hints_;
  NamePool names_;
  std::map<std::vector<std::string>, std::string> made_;
  std::map<std::string, Program> kernels_;
};

}  // namespace dojo::grad
