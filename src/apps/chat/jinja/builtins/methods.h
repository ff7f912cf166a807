// Which methods a value has, and those of dicts and lists.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

/// Nothing if Python's type has no attribute of that name. One that would change the value is
/// undefined, as in Jinja's sandbox.
std::optional<Value> method_of(const Value& subject, const Value& name);

Value bound_method(const Value& subject, Builtin method);

}  // namespace dojo::chat::jinja
