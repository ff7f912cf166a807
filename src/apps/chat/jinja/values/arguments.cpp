#include "apps/chat/jinja/values/arguments.h"

#include <algorithm>

#include "support/error.h"

namespace dojo::chat::jinja {

void Arguments::bind_to(std::span<const std::string_view> parameters, std::size_t required,
                        std::span<Argument> bound) const {
  if (positional.size() > parameters.size()) {
    fail("'{}' is given {} arguments, and takes at most {}", callee, positional.size(),
         parameters.size());
  }
  std::ranges::copy(positional, bound.begin());
  for (const auto& [name, value] : keywords) {
    Budget::spend(parameters.size());
    const auto parameter = std::ranges::find(parameters, name);
    if (parameter == parameters.end()) fail("'{}' has no parameter '{}'", callee, name);
    Argument& argument = bound[static_cast<std::size_t>(parameter - parameters.begin())];
    if (argument) fail("'{}' is given '{}' twice", callee, name);
    argument = value;
  }
  for (std::size_t position = 0; position < required; ++position) {
    if (!bound[position]) fail("'{}' lacks its argument number {}", callee, position + 1);
  }
}

Arguments Arguments::passed_on(std::string_view next_callee, std::size_t first) const {
  const std::span rest = std::span(positional).subspan(first);
  return {next_callee, List(rest.begin(), rest.end()), keywords};
}

int Arguments::depth() const {
  int deepest = 0;
  for (const Value& value : positional) {
    deepest = std::max(deepest, value.depth());
  }
  for (const Keyword& keyword : keywords) {
    deepest = std::max(deepest, keyword.value.depth());
  }
  return deepest;
}

const NamedBuiltin* find_builtin(std::span<const NamedBuiltin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &NamedBuiltin::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace dojo::chat::jinja
