// Declarations and assignments. Each function appends its statements to `out`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontend/notation/context.h"
#include "frontend/notation/typing.h"

namespace dojo::notation {

void read_declaration(Context& context, const Declaration& declaration, Block& out);
void read_assignment(Context& context, const Assignment& assignment, Location location, Block& out);

/// Declares a temporary with a name like `buffer`'s, which the user's text cannot yet see.
View declare(Context& context, Buffer buffer, Location location, Block& out);

/// The value as assigning it to the array `name` converts it.
Number assigned(const Number& value, Type stored, const std::string& name, Location location);

using ElementValue = std::function<Number(const std::vector<Index>& subscripts)>;
using Placing = std::function<std::vector<Index>(const std::vector<Index>& subscripts)>;

/// Assigns every element of `target`. An empty label asks for the default.
void assign_all(Context& context, const View& target, const ElementValue& value,
                const std::string& label, Location location, Block& out);
/// The same for each point of `shape`, at the element that `place` gives it.
void assign_each(Context& context, const std::vector<Index>& shape, const View& target,
                 const Placing& place, const ElementValue& value, const std::string& label,
                 Location location, Block& out);

/// Declares a scalar with a name like `scalar`'s, and gives it a value.
View hold(Context& context, const Buffer& scalar, const Number& value, Location location,
          Block& out);

}  // namespace dojo::notation
