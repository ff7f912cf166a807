// Calls between kernels. A call is inlined by reading the callee's text again, with its parameters
// bound to the caller's arrays and sizes, so it gets fresh names as any other statement does.
#pragma once

#include "frontend/notation/context.h"

namespace dojo::notation {

/// Fails on a statement that only a call could be, but is not one.
bool is_kernel_call(const Context& context, const Assignment& assignment);

/// Appends the callee's statements to `out`, and copies around them where arguments overlap.
void inline_call(Context& context, const Assignment& call, Block& out);

}  // namespace dojo::notation
