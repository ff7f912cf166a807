// Reads a functional graph of PyTorch's ATen operators, as python/tensordojo/_torch/describe.py
// writes it. PyTorch has worked out every result's type and shape, so only the elements are left.
//
//     {"sizes": {"s0": 2},                                      each with its least value
//      "inputs": [{"name": "x", "type": "f32", "shape": ["s0", 8]}],
//      "nodes": [{"name": "y", "operator": "add", "unusual": ["self", "other"],
//                 "arguments": {"self": {"tensor": "x"}, "other": {"real": "0.5"}, "alpha": 1},
//                 "results": [{"name": "y", "type": "f32", "shape": ["s0", 8]}]}],
//      "outputs": ["y"]}
//
// A size is a number, a name, or a list such as ["mul", 2, "s0"]; as an argument it is {"size":
// ...}. `unusual` names the arguments that are not at their defaults. An input `is_turned` if it
// is passed with its axes reordered.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/definition.h"

namespace dojo::aten {

/// Inputs that have a value in `weights` become constants. Fails if a node is refused.
void import_graph(const std::string& text, const graph::Weights& weights, graph::Graph& graph);

/// Why each node that cannot be imported cannot, by its name.
std::map<std::string, std::string> refusals_in(const std::string& text);

/// Those of which some form is taken.
std::vector<std::string> operator_names();

}  // namespace dojo::aten
