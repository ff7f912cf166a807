// Lowering expressions and indices.
#pragma once

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// A scalar if all lanes agree on the expression, and a vector otherwise.
code::Value value(const Expr& expr, const Scope& scope);
/// The expression in every lane of the scope.
code::Value spread(const Expr& expr, const Scope& scope);

/// What value() already has for an expression of scalar code, or null; and a way to give it one.
code::Value recall_scalar(const Expr& expr, const Scope& scope);
void remember_scalar(const Expr& expr, const code::Value& known, const Scope& scope);

/// An index on which all lanes agree, with what it reads put in variables.
Index resolve(const Index& index, const Scope& scope);

/// An index that is `first` in a register's first lane, and grows by `stride` from lane to lane.
struct Ramp {
  Index first;
  Index stride;
};
std::optional<Ramp> as_ramp(const Index& index, const Scope& scope);
/// The index in every lane, as I64.
code::Value index_lanes(const Index& index, const Scope& scope);

/// An expression of sizes alone.
code::Value size_value(const Expr& expr);

/// `so_far + term` in every lane with one rounding. Null unless the term is a product to fuse.
code::Value fused_multiply_add(const Expr& term, const Expr& so_far, const Scope& scope);

}  // namespace dojo::lowering
