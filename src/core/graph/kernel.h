// From some of a graph's tensors to the Program that computes them.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

struct Kernel {
  /// Its names depend only on its structure, so that like layers give equal programs.
  Program program;
  /// The tensor for each parameter other than sizes, and the graph's size for each of those.
  std::vector<std::string> tensors;
  std::vector<std::string> sizes;
};

/// The last of `members` is the result, and the others are temporaries. With `in_place`, the result
/// is a procedure whose memory holds its start already.
Kernel make_kernel(const Graph& graph, const std::vector<std::string>& members,
                   bool in_place = false);

}  // namespace dojo::graph
