// What a template is given: its variables, prepared as `apply_chat_template` does, and its limits.
#pragma once

#include "apps/chat/jinja/values/value.h"
#include "apps/chat/template.h"

namespace dojo::chat {

/// Fails unless both are objects, of a depth that can be walked.
jinja::Limits limits_for(const Json& data, const Json& settings);

jinja::Dict variables_of(const Json& data, const Json& settings);

}  // namespace dojo::chat
