// Finding the windows that `separate` can take a line at a time.
#pragma once

#include <optional>
#include <string>

#include "core/ir/program.h"

namespace dojo {

/// A reduction over a box of several indices, one of which shares a subscript with just one of the
/// statement's, as `s` does in `2 * q + s`.
struct SlidingWindow {
  Expr reduction;
  Range within;
  Range sliding;
  Index subscript;
  /// That subscript is its array's last.
  bool is_along_memory = false;
};

std::optional<SlidingWindow> find_window(const Assign& statement, const std::string& index);

}  // namespace dojo
