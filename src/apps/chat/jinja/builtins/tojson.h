// The `tojson` of `transformers`, which is Python's `json.dumps` and escapes no HTML.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

Value tojson_filter(const Value& subject, const Arguments& arguments);

}  // namespace dojo::chat::jinja
