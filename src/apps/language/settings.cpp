#include "apps/language/settings.h"

#include "support/json.h"
#include "support/type.h"

namespace dojo::language {

std::string settings_text(const Settings& settings) {
  Json json{{"group", settings.group}, {"context", settings.context}};
  if (settings.weights) json["weights"] = settings.weights == Type::I8 ? "int8" : "int4";
  if (settings.cache) json["cache"] = type_name(*settings.cache);
  return json_text(json);
}

Settings settings_from(std::string_view text) {
  const Json json = parse_json(text, "a language model's settings");
  const JsonField field(json, "settings");
  Settings settings{.group = field["group"].whole_number(0),
                    .context = field["context"].whole_number(0)};
  if (field.has("weights")) {
    settings.weights = weights_named(field["weights"].line());
    field["weights"].expect(settings.weights.has_value(), "int8 or int4");
  }
  if (field.has("cache")) {
    settings.cache = cache_named(field["cache"].line());
    field["cache"].expect(settings.cache.has_value(), "f16 or f32");
  }
  return settings;
}

std::optional<Type> weights_named(const std::string& name) {
  if (name != "int8" && name != "int4") return std::nullopt;
  return name == "int8" ? Type::I8 : Type::I4;
}

std::optional<Type> cache_named(const std::string& name) {
  if (name != "f16" && name != "f32") return std::nullopt;
  return name == "f16" ? Type::F16 : Type::F32;
}

}  // namespace dojo::language
