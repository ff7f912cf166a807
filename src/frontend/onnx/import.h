// From an ONNX file to a graph of formulas.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "frontend/onnx/file.h"

namespace dojo::onnx {

inline constexpr std::int64_t kOldestOpset = 7;
inline constexpr std::int64_t kNewestOpset = 29;

/// Shapes, axes and scales, which must be known when a model is read, are no longer than this.
inline constexpr std::int64_t kMostElementsOfASetting = 16;

struct ImportOptions {
  /// Values for the names of open dimensions.
  Sizes sizes;
  /// Shapes for inputs. Each dimension is a number or the name of a size.
  std::map<std::string, std::vector<std::string>> shapes;
  /// Inputs that become constants.
  std::map<std::string, Array> constants;
  bool strict = false;
  /// Names in `sizes` that need not be the model's, since the caller has its own use for them.
  Names later_sizes;
  /// If given, these initializers and all large ones become inputs, after the others. If it is
  /// empty, so do all those of floats that the model reads and that set no shape or mode.
  std::optional<Names> open_weights;
  /// See Graph::has_slopes.
  bool has_slopes = false;
  graph::RunCompiled run_compiled = nullptr;
};

struct Import {
  graph::Graph graph;
  /// The sizes that are fixed, or that the model makes equal to something else.
  Substitution solved_sizes;
};

/// The Error has one line for each thing that cannot be imported.
Import import_model(File& file, const ImportOptions& options);

}  // namespace dojo::onnx
