// An object of settings in a tokenizer.json, such as one normalizer.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "apps/tokenizer/characters.h"
#include "support/json.h"

namespace dojo::tokenizer {

/// A setting that is null counts as absent.
class Component {
 public:
  Component(JsonField field, std::string path) : field_(std::move(field)), path_(std::move(path)) {}

  bool has(const std::string& name) const { return field_.has(name) && !field_[name].is_null(); }
  JsonField operator[](const std::string& name) const { return field_[name]; }
  Component part(const std::string& name) const;
  std::vector<Component> parts(const std::string& name) const;
  /// The part, if there is one, with each Sequence in it replaced by the members of its `list`.
  std::vector<Component> flattened(const std::string& name, const std::string& list) const;

  std::string type() const { return field_["type"].text(); }
  bool flag(const std::string& name, bool otherwise) const;
  /// A few characters to find or to insert.
  std::string short_text(const std::string& name) const;
  std::string character(const std::string& name) const;

  /// Refuses any setting but these and the type.
  void allow_only(std::initializer_list<std::string_view> names) const;
  [[noreturn]] void refuse(std::string_view what) const;
  [[noreturn]] void refuse_type() const;
  const std::string& path() const { return path_; }

 private:
  std::string path_to(const std::string& name) const;

  JsonField field_;
  std::string path_;
};

}  // namespace dojo::tokenizer
