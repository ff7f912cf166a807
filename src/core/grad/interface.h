#pragma once

#include "core/ir/traverse.h"

namespace dojo::grad {

struct Interface {
  /// The gradient's signature. Its body is the forward pass: that works on temporaries of its own,
  /// and copies them to the results if those are wanted.
  Program program;
  /// The parameter that seeds each of those temporaries that is a float.
  std::map<std::string, std::string> seeds;
  /// The result for each parameter that is differentiated.
  std::map<std::string, Buffer> slopes;
};

Interface interface_of(const Program& program, const std::vector<std::string>& wrt,
                       bool returns_value);

}  // namespace dojo::grad
