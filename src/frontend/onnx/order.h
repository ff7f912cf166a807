#pragma once

#include <map>
#include <vector>

#include "frontend/onnx/proto.h"

namespace dojo::onnx {

/// The nodes that a graph's outputs need, each after those that it reads from. Fails on a cycle,
/// and on a value that two nodes write.
std::vector<const proto::Node*> needed_nodes(const proto::Graph& graph);

/// What a subgraph takes from around it. Its own values hide those of the same name.
std::vector<std::string> outer_values_of(const proto::Graph& graph);

/// The inputs that only one branch reads, of an If whose condition is the input `flag`; each with
/// the value for which it is read.
std::map<std::string, bool> inputs_of_one_branch(const proto::Graph& graph,
                                                 const std::string& flag);

/// A node's own name, or else that of its first output.
std::string name_of(const proto::Node& node);

}  // namespace dojo::onnx
