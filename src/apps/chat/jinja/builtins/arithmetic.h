// Python's arithmetic operators.
#pragma once

#include "apps/chat/jinja/values/value.h"

namespace dojo::chat::jinja {

/// `symbol` is one of `+`, `-`, `*`, `/`, `//`, `%` and `**`.
Value apply_operator(std::string_view symbol, const Value& left, const Value& right);
Value negated(const Value& value);
/// Drops the fraction.
std::int64_t truncated(double number);

}  // namespace dojo::chat::jinja
