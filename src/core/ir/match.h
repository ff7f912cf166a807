// Dispatch on the kind of a statement.
#pragma once

#include <variant>

#include "core/ir/program.h"

namespace dojo {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// Calls the case that takes the variant's alternative. Each alternative must have one, so a new
/// kind does not compile until every match says what it means.
template <class... Alternatives, class... Cases>
decltype(auto) match(const std::variant<Alternatives...>& value, const Cases&... cases) {
  return std::visit(Overloaded<Cases...>{cases...}, value);
}

template <class... Cases>
decltype(auto) match(const Stmt& stmt, const Cases&... cases) {
  return match(stmt.node().value, cases...);
}

}  // namespace dojo
