// Reverse mode, from one model to another, a call at a time.
#pragma once

#include <string>
#include <vector>

#include "core/model/gradient_kernels.h"

namespace dojo::grad {

/// `NAME_grad`, with the signature that a kernel's gradient has. Calls of one kernel share the
/// kernel of its gradient. The weights among `wrt` become inputs.
ModelDefinition differentiate(const ModelDefinition& model, const ModelEntry& entry,
                              const std::vector<std::string>& wrt, bool returns_value,
                              const Hints& hints = {});

}  // namespace dojo::grad
