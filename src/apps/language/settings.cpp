#include "apps/language/settings.h"

namespace dojo::language {

std::optional<Type> weights_named(const std::string& name) {
  if (name != "int8" && name != "int4") return std::nullopt;
  return name == "int8" ? Type::I8 : Type::I4;
}

std::optional<Type> cache_named(const std::string& name) {
  if (name != "f16" && name != "f32") return std::nullopt;
  return name == "f16" ? Type::F16 : Type::F32;
}

}  // namespace dojo::language
