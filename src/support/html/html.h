// Markup that text can enter only by being escaped.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace dojo::report {

struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

/// Safe in an element and in a quoted attribute. Bytes that are not UTF-8, control characters and
/// characters that reorder text are shown by their codes.
Html escaped(std::string_view text);

template <class T>
auto markup_of(const T& value) {
  if constexpr (std::is_same_v<T, Html>) {
    return std::string_view(value.markup);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return escaped(value).markup;
  }
}

/// Fills in a pattern of markup. Every argument is escaped, unless it is Html or a number.
template <class... Arguments>
Html html(fmt::format_string<decltype(markup_of(std::declval<const Arguments&>()))...> pattern,
          const Arguments&... arguments) {
  return {fmt::format(pattern, markup_of(arguments)...)};
}

}  // namespace dojo::report
