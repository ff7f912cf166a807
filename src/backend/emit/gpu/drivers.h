#pragma once

#include <string_view>

#include "core/target/target.h"

namespace dojo::emit {

/// How a library reaches CUDA or OpenCL.
struct Driver {
  /// The public type of an array, or nothing if that is a pointer to its elements.
  std::string_view array_type;
  /// The public type and name of what orders the device's work, and what the header says of it.
  std::string_view queue_type;
  std::string_view queue_name;
  std::string_view manual;
  /// The thin layer under runtime.cpp.
  std::string_view types;
  std::string_view functions;
};

const Driver& driver_of(const Target& target);

}  // namespace dojo::emit
