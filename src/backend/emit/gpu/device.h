#pragma once

#include <string>
#include <vector>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// The array of one element in which kernels leave the code of a bad subscript.
inline const std::string kStatusArray = "%status";

/// The code of one file that runs on a GPU.
class DeviceCode {
 public:
  struct Kernel {
    std::string name;
    /// What it takes from the host, in order.
    std::vector<Binding> arguments;
  };

  explicit DeviceCode(const Target& target) : target_(target), helpers_(target) {}

  /// The host must have declared the launch's parts of the workspace.
  Kernel add(const code::Launch& launch, Unit& host);

  /// As it stands in the host's file: for CUDA in a namespace, and for OpenCL as a string.
  std::string text() const;

 private:
  const Target& target_;
  Helpers helpers_;
  std::string kernels_;
  int count_ = 0;
};

}  // namespace dojo::emit
