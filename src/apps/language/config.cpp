#include "apps/language/config.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace dojo::language {

Config::Config(Json json, std::string place) : json_(std::move(json)), place_(std::move(place)) {
  if (!json_.is_object()) fail("{}expected an object of settings", place_);
}

bool Config::has(const std::string& name) const { return json_.contains(name) && !is_null(name); }

bool Config::is_null(const std::string& name) const {
  return json_.contains(name) && json_.at(name).is_null();
}

Config Config::section(const std::string& name) const {
  if (has(name) && !json_.at(name).is_object()) refuse(name, "it should be an object");
  return {has(name) ? json_.at(name) : Json::object(), place_ + name + "."};
}

std::vector<std::string> Config::names() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : json_.items()) {
    if (!value.is_null()) names.push_back(name);
  }
  return names;
}

const Json& Config::required(const std::string& name) const {
  if (!has(name)) fail("{}{} is missing", place_, name);
  return json_.at(name);
}

std::int64_t Config::count(const std::string& name, std::optional<std::int64_t> usual) const {
  constexpr std::int64_t kLargest = std::int64_t{1} << 24;
  if (usual && !has(name)) return *usual;
  const Json& value = required(name);
  if (!value.is_number_integer() || value < 1 || value > kLargest)
    refuse(name, fmt::format("it should be a whole number from 1 to {}", kLargest));
  return value.get<std::int64_t>();
}

double Config::positive(const std::string& name, std::optional<double> usual) const {
  if (usual && !has(name)) return *usual;
  const Json& value = required(name);
  if (!value.is_number() || value <= 0) refuse(name, "it should be a number above 0");
  return value.get<double>();
}

std::string Config::text(const std::string& name, const std::optional<std::string>& usual) const {
  if (usual && !has(name)) return *usual;
  if (!required(name).is_string()) refuse(name, "it should be a string");
  return json_.at(name).get<std::string>();
}

bool Config::flag(const std::string& name, bool usual) const {
  if (!has(name)) return usual;
  if (!json_.at(name).is_boolean()) refuse(name, "it should be true or false");
  return json_.at(name).get<bool>();
}

void Config::allow_only(const std::string& name, std::initializer_list<Json> values) const {
  if (!has(name) || std::ranges::count(values, json_.at(name)) > 0) return;
  std::vector<std::string> texts;
  for (const Json& value : values) {
    texts.push_back(json_text(value));
  }
  refuse(name,
         texts.empty() ? "Dojo does not support that" : "Dojo supports only " + listed(texts));
}

void Config::refuse(const std::string& name, const std::string& reason) const {
  fail("{}{} is {}; {}", place_, printable(name), printable(json_text(json_.value(name, Json()))),
       reason);
}

}  // namespace dojo::language
