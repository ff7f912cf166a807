// From what the user named to a model's graphs: an ONNX file, or a `model` in the notation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/definition.h"
#include "driver/build/options.h"
#include "driver/build/source.h"
#include "frontend/notation/read.h"

namespace dojo {

/// The tensor's own memory, which stays the caller's.
Array view_of(const Tensor& tensor);

/// Adds the sizes that the constants' shapes tell, and marks those parameters as constant.
void bind_constants(Program& program, const SourceOptions& options, Sizes& sizes);
/// Fails unless each constant parameter has a value of its type and shape.
void require_constants(const Program& program, const SourceOptions& options);

struct GraphEntry {
  graph::Graph graph;
  Program interface;
  std::vector<GraphMove> moves;
  /// Those of the options that are its own.
  Sizes typical;
};

struct ModelGraphs {
  std::string name;
  std::vector<GraphEntry> entries;
  std::size_t chosen = 0;
  /// It has weights or several entries, or came from ONNX.
  bool has_handle = true;
  /// As a graph of PyTorch's is, with PyTorch itself, which starts further back than we could.
  bool is_compared_by_caller = false;
};

/// How an ONNX file is read for its gradient.
struct OnnxSlopes {
  /// As onnx::ImportOptions takes them.
  std::optional<Names> open_weights;
};

/// The file's name, as far as C can take it.
std::string name_of_import(const Source& source);
GraphEntry read_onnx(const Source& source, const SourceOptions& options,
                     const std::optional<OnnxSlopes>& slopes = {});
/// With the options' sizes fixed, and their constants as weights, which need not be given.
ChosenModel read_written_model(const Source& source, const SourceOptions& options);
graph::Weights weights_in(const SourceOptions& options);
GraphEntry entry_graph(const ModelDefinition& model, const ModelEntry& entry,
                       const SourceOptions& options, bool has_handle);
bool needs_handle(const ModelDefinition& model);

/// Either of the two. Fails with a line for each node that cannot be imported.
ModelGraphs read_graphs(const Source& source, const SourceOptions& options);

/// Gives what goes wrong in a step its place: a line of the text, or an ONNX file's name.
void in_source(const Source& source, const std::function<void()>& step);

}  // namespace dojo
