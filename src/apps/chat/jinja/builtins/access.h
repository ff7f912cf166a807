// Attributes, subscripts and slices. What is not there is undefined.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

/// `subject.name`: a method if there is one, and otherwise a dict's member.
Value attribute_of(const Value& subject, const Value& name);
/// `subject[key]`: an item or a member if there is one, and otherwise a method.
Value item_of(const Value& subject, const Value& key);
/// A bound may be none.
Value slice_of(const Value& subject, const Value& start, const Value& stop, const Value& step);

}  // namespace dojo::chat::jinja
