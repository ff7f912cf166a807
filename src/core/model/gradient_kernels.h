// The kernels that a model's gradient calls, each made once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/spelling.h"
#include "core/model/model.h"

namespace dojo::grad {

class GradientKernels {
 public:
  /// The kernel, with each `inout` parameter as an input and one more result.
  const Program& without_updates(const Program& kernel);
  /// `kernel` must have come from without_updates().
  const Program& gradient(const Program& kernel, const std::vector<std::string>& wrt);
  /// Calls that give a tensor like `like`: all zeros, or the sum of two.
  KernelCall zeros(const Buffer& like);
  KernelCall sum(const Buffer& like, const std::string& first, const std::string& second);

  const Program& named(const std::string& name) const { return kernels_.at(name); }

 private:
  const Program& remembered(const std::vector<std::string>& key,
                            const std::function<Program()>& make);
  KernelCall elementwise(const std::string& stem, const Buffer& like,
                         const std::vector<CallArgument>& terms);

  NamePool names_;
  std::map<std::vector<std::string>, std::string> made_;
  std::map<std::string, Program> kernels_;
};

}  // namespace dojo::grad
