#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// Makes an input receive an output, which then leaves the outputs.
///
/// If the output is the input with more appended, as a key-value cache is, the input's dimension
/// becomes the open size `capacity`, and a call writes only what is new. Otherwise the two must
/// have one shape.
void update_in_place(Graph& graph, const std::string& input, const std::string& output,
                     std::optional<std::int64_t> fixed_capacity);

/// The name that update_in_place() gives that size.
inline constexpr const char* kCapacity = "capacity";

}  // namespace dojo::graph
