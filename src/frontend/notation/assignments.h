// Declarations and assignments. Each function appends its statements to `out`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/notation/context.h"

namespace dojo::notation {

void read_declaration(Context& context, const Declaration& declaration, Block& out);
void read_assignment(Context& context, const Assignment& assignment, Location location, Block& out);

/// Declares a temporary with a name like `buffer`'s, which the user's text cannot yet see.
View declare(Context& context, Buffer buffer, Location location, Block& out);

Access element_of(const View& view, const std::vector<Index>& subscripts, Location location);

using ElementValue = std::function<Expr(const std::vector<Index>& subscripts)>;

/// Assigns every element of `target`. An empty label asks for the default.
void assign_all(Context& context, const View& target, const ElementValue& value,
                const std::string& label, Location location, Block& out);

}  // namespace dojo::notation
