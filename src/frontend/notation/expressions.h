// From the syntax of expressions to values, indices and accesses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/notation/context.h"
#include "frontend/notation/typing.h"

namespace dojo::notation {

Number read_number(Context& context, const Node& node);
/// Fails if it is complex.
Value read_value(Context& context, const Node& node);
Number operate_on_numbers(Context& context, Op op, const std::vector<Number>& operands,
                          Location location);

/// `role` says what the integer is for, as in `a subscript`.
Index read_index(Context& context, const Node& node, std::string_view role);
/// An index that reads no data.
Index read_size(Context& context, const Node& node, std::string_view role);
std::vector<Index> read_shape(Context& context, const Nodes& dimensions);

/// The array or scalar that a reference names.
const View& view_of(const Context& context, const Node& reference);
/// The same, if the reference gives it all its subscripts. One more picks a part of a complex
/// parameter.
View subscripted_view(const Context& context, const Node& reference);
/// Fails if the view that the reference names is a kernel's input.
void demand_writable(const View& view, const Node& reference);

/// The subscripts that a reference gives its view.
std::vector<Index> read_subscripts(Context& context, const Node& reference);

/// Whether the name is that of a built-in function or a type.
bool is_built_in(const std::string& name);
/// Fails on a call of what is neither a function nor an earlier kernel.
[[noreturn]] void unknown_function(const Context& context, const Node& call);

}  // namespace dojo::notation
