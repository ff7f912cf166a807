// A model as it is written: calls of kernels on named tensors.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/program.h"
#include "core/moves/move.h"

namespace dojo {

/// A tensor's name or, for a scalar, a value that reads no tensor.
using CallArgument = std::variant<std::string, Expr>;

struct KernelCall {
  std::string kernel;
  /// For each of the kernel's Program::all_sizes(), in terms of the entry's.
  Substitution sizes;
  /// For its parameters other than sizes and results.
  std::vector<CallArgument> arguments;
  std::vector<std::string> results;
  /// The name of its layer, if that is not its first result's.
  std::string label;
  bool operator==(const KernelCall&) const = default;
};

/// The same elements in the same order.
struct Reshape {
  Buffer result;
  std::string source;
  bool operator==(const Reshape&) const = default;
};

/// Numbers that are written out, in row-major order.
struct Table {
  Buffer result;
  std::vector<Expr> values;
  bool operator==(const Table&) const = default;
};

/// It gives names new values. A call also does so for what it passes to an `inout` parameter.
struct ModelStmt {
  std::variant<KernelCall, Reshape, Table> value;
  Location location;
  bool operator==(const ModelStmt& other) const { return value == other.value; }
};

struct GraphMove {
  Move move;
  Location location;
  bool operator==(const GraphMove& other) const { return move == other.move; }
};

struct ModelEntry {
  /// It has no body. Constant parameters are weights, and those that are updated are state.
  Program interface;
  std::vector<ModelStmt> body;
  /// If there are none, the expert chooses.
  std::vector<GraphMove> moves;
  bool operator==(const ModelEntry&) const = default;
};

/// It prints in the notation, and reads back as itself.
struct ModelDefinition {
  std::string name;
  /// Those that it calls.
  std::vector<Program> kernels;
  /// How many parameters, from the first on, all the entries have in common.
  std::size_t shared = 0;
  std::vector<ModelEntry> entries;

  const Program& kernel(const std::string& kernel_name) const;
  bool operator==(const ModelDefinition&) const = default;
};

/// The parameters that take a call's arguments, and those that give its results.
std::vector<Parameter> argument_parameters(const Program& kernel);
std::vector<Parameter> result_parameters(const Program& kernel);

/// A kernel's parameter, as a call with these sizes sees it.
Buffer sized(Buffer buffer, const Substitution& sizes);

/// The open sizes of all the entries.
std::vector<std::string> sizes_of(const ModelDefinition& model);

/// Gives sizes their values for good, in each entry that has them.
ModelDefinition fix_sizes(ModelDefinition model, const Sizes& values);

std::string to_text(const ModelDefinition& model);
/// What stands between a line's brackets.
std::vector<std::string> argument_texts(const KernelCall& call, const Program& kernel);
std::vector<std::string> value_texts(const Table& table);

}  // namespace dojo
