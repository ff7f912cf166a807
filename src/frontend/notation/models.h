#pragma once

#include "core/model/model.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// Checks the names, types and shapes of a model that calls some of `module`'s kernels. Throws a
/// SourceError.
ModelDefinition elaborate_model(const ModelSyntax& syntax, const Module& module,
                                const std::string& file);

}  // namespace dojo::notation
