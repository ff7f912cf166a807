// A callee's statements, and those of its gradient, in terms of the caller's arrays.
#pragma once

#include <map>
#include <string>

#include "frontend/notation/context.h"

namespace dojo::notation {

/// What a callee's sizes and parameters stand for in one call.
struct Bindings {
  Substitution sizes;
  std::map<std::string, View> views;
  std::map<std::string, Expr> constants;
};

void inline_body(Context& context, const Callee& callee, const Bindings& bindings, Location call,
                 Block& out);

/// Reads the callee's `gradient` block. Each of its parameters is bound to a whole temporary.
RuledCall read_rule(Context& context, const Callee& callee, const Bindings& bindings,
                    Location call);

}  // namespace dojo::notation
