#pragma once

#include "frontend/notation/context.h"

namespace dojo::notation {

/// Gives the context's program the sizes and parameters of its kernel's syntax, and binds their
/// names.
void read_signature(Context& context);

/// The kernel without its body.
Program signature_of(const KernelSyntax& kernel);

}  // namespace dojo::notation
