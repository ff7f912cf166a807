// The settings of a config.json.
#pragma once

#include <initializer_list>
#include <string>

#include "support/json.h"

namespace dojo::language {

/// A setting that is null counts as left out.
class Config {
 public:
  /// `place` is what messages put before a setting's name.
  Config(Json json, std::string place);

  bool has(const std::string& name) const;
  bool is_null(const std::string& name) const;
  /// Empty if it is left out.
  Config section(const std::string& name) const;
  std::vector<std::string> names() const;

  /// These fail if it is left out and has no usual value.
  std::int64_t count(const std::string& name, std::optional<std::int64_t> usual = {}) const;
  double positive(const std::string& name, std::optional<double> usual = {}) const;
  std::string text(const std::string& name, const std::optional<std::string>& usual = {}) const;
  bool flag(const std::string& name, bool usual) const;

  /// Fails unless it is left out, or is one of these.
  void allow_only(const std::string& name, std::initializer_list<Json> values) const;
  [[noreturn]] void refuse(const std::string& name, const std::string& reason) const;

 private:
  const Json& required(const std::string& name) const;

  Json json_;
  std::string place_;
};

}  // namespace dojo::language
