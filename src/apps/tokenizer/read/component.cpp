#include "apps/tokenizer/read/component.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::size_t kMostComponents = 32;
constexpr std::size_t kLongestShortText = 64;

void flatten_into(std::vector<Component>& all, const Component& one, const std::string& list) {
  if (one.type() != "Sequence") {
    if (all.size() == kMostComponents) {
      one.refuse(fmt::format("a sequence of more than {}", kMostComponents));
    }
    return all.push_back(one);
  }
  one.allow_only({list});
  for (const Component& member : one.parts(list)) {
    flatten_into(all, member, list);
  }
}

}  // namespace

std::string Component::path_to(const std::string& name) const {
  return path_.empty() ? name : path_ + "." + name;
}

Component Component::part(const std::string& name) const { return {field_[name], path_to(name)}; }

std::vector<Component> Component::parts(const std::string& name) const {
  std::vector<Component> all;
  for (const JsonField& element : field_[name].elements()) {
    all.emplace_back(element, fmt::format("{}[{}]", path_to(name), all.size()));
  }
  return all;
}

std::vector<Component> Component::flattened(const std::string& name,
                                            const std::string& list) const {
  std::vector<Component> all;
  if (has(name)) flatten_into(all, part(name), list);
  return all;
}

bool Component::flag(const std::string& name, bool otherwise) const {
  return has(name) ? field_[name].flag() : otherwise;
}

std::string Component::short_text(const std::string& name) const {
  std::string text = field_[name].text();
  if (text.size() > kLongestShortText) {
    fail("{} has more than {} bytes", path_to(name), kLongestShortText);
  }
  return text;
}

std::string Component::character(const std::string& name) const {
  std::string text = field_[name].text();
  field_[name].expect(from_utf8(text).size() == 1, "one character");
  return text;
}

void Component::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, value] : field_.members()) {
    if (name == "type" || value.is_null() || std::ranges::count(names, name) > 0) continue;
    refuse("the setting " + in_quotes(name));
  }
}

void Component::refuse(std::string_view what) const {
  fail("{}{}{} is not supported", path_, path_.empty() ? "" : ": ", what);
}

void Component::refuse_type() const { refuse("the type " + in_quotes(type())); }

}  // namespace dojo::tokenizer
