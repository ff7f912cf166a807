#include "apps/language/settings.h"

#include "support/error.h"
#include "support/text.h"

namespace dojo::language {

Type weights_named(const std::string& name) {
  if (name != "int8" && name != "int4")
    fail("weights must be int8 or int4, not {}", in_quotes(name));
  return name == "int8" ? Type::I8 : Type::I4;
}

Type cache_named(const std::string& name) {
  if (name != "f16" && name != "f32") fail("the cache must be f16 or f32, not {}", in_quotes(name));
  return name == "f16" ? Type::F16 : Type::F32;
}

}  // namespace dojo::language
