#pragma once

#include <string>

#include "core/ir/index.h"

namespace dojo {

/// What a text is read for.
struct Reading {
  /// The kernel that will be built, if not the last, and the sizes that will be fixed. If it calls
  /// the library, it is read for those alone, so that the library can choose by them.
  std::string kernel;
  Sizes fixed;
  /// Calls keep their gradient rules, at the price of copying their arguments and results.
  bool is_for_gradient = false;
};

}  // namespace dojo
