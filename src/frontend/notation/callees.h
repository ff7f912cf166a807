// Which kernel a call means: an earlier one of the file, or else one of the library under library/.
#pragma once

#include <string>
#include <vector>

#include "frontend/notation/context.h"

namespace dojo::notation {

/// Null unless the file has an earlier kernel of the name.
const Callee* find_own_callee(const Context& context, const std::string& name);
bool names_kernel(const Context& context, const std::string& name);

/// The kernel that a call names. One of the library's is read for the types of the arguments.
const Callee& callee_of(const Context& context, const Node& call);

/// Whether it is one of the library's that users may call. Its arrays start with a batch.
bool is_batched(const Callee& callee);
/// The names of those.
const std::vector<std::string>& library_names();

}  // namespace dojo::notation
