// The functions that every template can call.
#pragma once

#include "apps/chat/jinja/values/arguments.h"

namespace dojo::chat::jinja {

/// Owns a rendering's namespaces, so it must outlive the values that refer to them.
class Globals {
 public:
  /// Undefined if there is no such function.
  Value find(const Value& name);

 private:
  Value make_namespace(const Arguments& arguments);

  CountedVector<std::shared_ptr<Dict>> namespaces_;
};

/// Fails for a name that starts with an underscore, as `transformers` does.
void set_in_namespace(Dict& members, const Value& name, Value value);

}  // namespace dojo::chat::jinja
