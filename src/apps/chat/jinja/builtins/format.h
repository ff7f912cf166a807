// Python's two ways to format. If a pattern has any data in it, all that it makes is data.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

/// `pattern % values`.
Value format_with_percents(const Value& pattern, const Value& values);
/// `pattern.format(arguments)`.
Value format_with_braces(const Value& pattern, const Arguments& arguments);

}  // namespace dojo::chat::jinja
