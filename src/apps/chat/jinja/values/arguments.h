// The arguments of a call to a function, a method, a filter or a test.
#pragma once

#include <array>

#include "apps/chat/jinja/values/value.h"

namespace dojo::chat::jinja {

/// Nothing if it was left out.
using Argument = std::optional<Value>;

class Arguments {
 public:
  struct Keyword {
    std::string_view name;
    Value value;
  };

  /// What is called, for messages.
  std::string_view callee;
  List positional;
  CountedVector<Keyword> keywords;

  /// One for each parameter, of which the first `required` must be given. A parameter with an empty
  /// name takes no keyword.
  template <class... Names>
  std::array<Argument, sizeof...(Names)> bind(std::size_t required, Names... names) const {
    const std::array<std::string_view, sizeof...(Names)> parameters{names...};
    std::array<Argument, sizeof...(Names)> bound;
    bind_to(parameters, required, bound);
    return bound;
  }
  void bind_to(std::span<const std::string_view> parameters, std::size_t required,
               std::span<Argument> bound) const;
  void expect_none() const { bind_to({}, 0, {}); }
  /// The one argument, which takes no keyword.
  Value only() const { return *bind(1, "")[0]; }

  /// Those for another callee, which start at position `first`.
  Arguments passed_on(std::string_view next_callee, std::size_t first) const;
  /// That of the deepest value.
  int depth() const;
};

inline bool is_set(const Argument& flag) { return flag && flag->is_true(); }
/// Whether it is neither left out nor none.
inline bool is_given(const Argument& argument) { return argument && !argument->is(Kind::kNone); }
inline std::int64_t whole_or(const Argument& argument, std::int64_t otherwise) {
  return argument ? argument->whole() : otherwise;
}
inline std::optional<TextView> text_if_given(const Argument& argument) {
  return is_given(argument) ? std::optional(argument->text()) : std::nullopt;
}

/// A method, filter or test.
using Builtin = Value (*)(const Value& subject, const Arguments& arguments);

struct NamedBuiltin {
  std::string_view name;
  Builtin function;
};

/// Null if there is none.
const NamedBuiltin* find_builtin(std::span<const NamedBuiltin> table, std::string_view name);

}  // namespace dojo::chat::jinja
