#pragma once

#include <map>
#include <string>

#include "core/ir/index.h"
#include "support/array.h"

namespace dojo {

/// What one call of a kernel takes: a value for each of Program::all_sizes(), and an array for
/// each other parameter and result. A scalar is an array with no dimensions.
struct Arguments {
  Sizes sizes;
  std::map<std::string, Array> arrays;
};

}  // namespace dojo
