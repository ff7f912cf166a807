// `for`, `while` and `break`. Each function appends its statements to `out`.
#pragma once

#include "frontend/notation/context.h"

namespace dojo::notation {

void read_for(Context& context, const ForBlock& syntax, Location location, Block& out);
void read_while(Context& context, const WhileBlock& syntax, Location location, Block& out);
void read_break(Context& context, Location location, Block& out);

/// Whether no `break` has ended the innermost loop.
Expr is_going(const Context& context, Location location);

/// Reads the statements with `name` as the index of a loop over `range`, which has no name yet.
Loop read_loop(Context& context, Range range, const std::string& name, Location location,
               const Statements& body);

}  // namespace dojo::notation
