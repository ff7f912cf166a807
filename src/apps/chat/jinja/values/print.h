// Values as Python's `str` and `repr` write them.
#pragma once

#include "apps/chat/jinja/values/value.h"

namespace dojo::chat::jinja {

/// A string stays as it is, and what is undefined is empty.
Value string_of(const Value& value);
Text representation_of(const Value& value);
/// As markup, with HTML's special characters escaped unless it was markup already.
Value html_escaped(const Value& value);

/// The shortest that reads back, as `1.0` or `1e+16`.
std::string float_text(double number);
/// As `\xe9` or `\u4e2d`.
std::string python_escape(char32_t code);

}  // namespace dojo::chat::jinja
