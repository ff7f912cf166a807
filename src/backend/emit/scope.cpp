#include "backend/emit/scope.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace dojo::emit {

std::string Binding::parameter() const {
  if (kind == Kind::Scalar) return fmt::format("{} {}", type, identifier);
  return fmt::format("{}{} *restrict {}", kind == Kind::Array ? "" : "const ", type, identifier);
}

void Scope::declare(const std::string& name, Binding binding) {
  binding.number = ++declarations_;
  bindings_.insert_or_assign(name, std::move(binding));
}

const Binding& Scope::use(const std::string& name) {
  if (const auto local = bindings_.find(name); local != bindings_.end()) return local->second;
  const auto outer = callers_bindings_.find(name);
  if (outer == callers_bindings_.end()) internal_error("lowered code uses the undeclared " + name);
  capture(outer->second);
  return outer->second;
}

void Scope::begin_function() { callers_bindings_ = std::exchange(bindings_, {}); }

void Scope::capture(const Binding& binding) {
  if (std::ranges::count(captured_, binding.identifier, &Binding::identifier) == 0) {
    captured_.push_back(binding);
  }
}

std::vector<Binding> Scope::end_function() {
  bindings_ = std::exchange(callers_bindings_, {});
  return std::exchange(captured_, {});
}

}  // namespace dojo::emit
