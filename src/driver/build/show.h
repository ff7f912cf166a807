// A model as text.
#pragma once

#include "core/graph/definition.h"
#include "driver/build/options.h"
#include "driver/build/source.h"

namespace dojo {

/// An ONNX file or a `model` of the notation, with the options' sizes fixed. Only ONNX brings
/// weights.
graph::BoundModel read_definition(const Source& source, const SourceOptions& options);
/// An ONNX file in forms that have the right slopes at their kinks, but are slower.
graph::BoundModel read_definition_for_gradient(const Source& source, const SourceOptions& options);

/// Gives each entry that has no moves those that the expert would play. Throws a SourceError at an
/// illegal move.
ModelDefinition with_expert_moves(ModelDefinition model);

}  // namespace dojo
