#include "apps/sampling/schema/read.h"

#include <charconv>
#include <set>

#include "apps/sampling/schema/values.h"
#include "apps/sampling/text/formats.h"
#include "apps/sampling/text/pattern.h"
#include "support/text.h"

namespace dojo::sampling {
namespace {

bool is_annotation(const std::string& keyword) {
  static const std::set<std::string> annotations{
      "$comment", "$schema",    "contentEncoding", "contentMediaType", "contentSchema",
      "default",  "deprecated", "description",     "discriminator",    "example",
      "examples", "readOnly",   "title",           "writeOnly",
  };
  return annotations.contains(keyword);
}

const std::string& string_in(const Json& value) {
  if (!value.is_string()) fail("it must be a string");
  return value.get_ref<const std::string&>();
}

const Json& list_in(const Json& value) {
  if (!value.is_array()) fail("it must be a list");
  return value;
}

const Json& object_in(const Json& value) {
  if (!value.is_object()) fail("it must be an object");
  return value;
}

std::uint32_t least_count_of(const Json& value) {
  const std::uint32_t count = count_of(value);
  if (count == kUnlimited) fail("it is too large");
  return count;
}

const Json* child_of(const Json& parent, const std::string& key) {
  if (parent.is_object()) {
    const auto member = parent.find(key);
    return member == parent.end() ? nullptr : &*member;
  }
  std::size_t index = 0;
  std::from_chars(key.data(), key.data() + key.size(), index);
  const bool is_item = parent.is_array() && index < parent.size() && key == std::to_string(index);
  return is_item ? &parent[index] : nullptr;
}

/// Subschemas are numbered when they are met and read later, so references may form cycles.
class SchemaReader {
 public:
  SchemaReader(const Json& root, Budget& budget) : root_(root), budget_(budget) {}

  Document read() {
    subschema_at(root_, "#");
    for (; !unread_.empty(); unread_.pop_front()) {
      read_subschema(*unread_.front());
    }
    return std::move(document_);
  }

 private:
  using Clauses = std::vector<std::vector<SubschemaId>>;

  SubschemaId add(Subschema subschema) {
    budget_.spend(64 + subschema.path.size() / 4);
    document_.subschemas.push_back(std::move(subschema));
    return document_.subschemas.size() - 1;
  }

  SubschemaId subschema_at(const Json& json, const std::string& path) {
    const auto [known, is_new] = ids_.try_emplace(&json);
    if (is_new) {
      known->second = add({.path = path});
      unread_.push_back(&json);
    }
    return known->second;
  }

  std::vector<SubschemaId> subschemas_in(const Json& list, const std::string& path) {
    if (!list.is_array() || list.empty()) fail("it must be a list of at least one schema");
    std::vector<SubschemaId> ids;
    for (const Json& element : list) {
      ids.push_back(subschema_at(element, fmt::format("{}/{}", path, ids.size())));
    }
    return ids;
  }

  void read_subschema(const Json& json) {
    Subschema& subschema = document_.subschemas[ids_.at(&json)];
    if (json.is_boolean()) {
      if (!json.get<bool>()) subschema.clauses.emplace_back();
      return;
    }
    if (!json.is_object()) fail("at {}: a schema must be an object, true or false", subschema.path);

    Assertions assertions;
    // Properties come in the order of the clauses, so these stand where `properties` does.
    std::optional<std::size_t> position;
    for (const auto& [keyword, value] : json.items()) {
      if (is_annotation(keyword) || (keyword == "$id" && &json == &root_)) continue;
      const std::string path = subschema.path + pointer_step(keyword);
      try {
        if (read_combinator(keyword, value, path, subschema.clauses)) continue;
        read_assertion(keyword, value, path, assertions);
      } catch (const Error& error) {
        fail("at {}: {}", path, error.what());
      }
      if (!position || keyword == "properties") position = subschema.clauses.size();
    }
    if (position) {
      const std::vector<SubschemaId> clause{add({.assertions = std::move(assertions)})};
      subschema.clauses.insert(subschema.clauses.begin() + *position, clause);
    }
    if (json.contains("oneOf")) note_one_of(subschema, json["oneOf"]);
  }

  void note_one_of(const Subschema& subschema, const Json& list) {
    OneOf one_of{.path = subschema.path + "/oneOf"};
    one_of.branches = subschemas_in(list, one_of.path);
    Subschema context = subschema;
    std::erase(context.clauses, one_of.branches);
    one_of.context = add(std::move(context));
    document_.one_ofs.push_back(std::move(one_of));
  }

  bool read_combinator(const std::string& keyword, const Json& value, const std::string& path,
                       Clauses& clauses) {
    if (keyword == "$defs" || keyword == "definitions") {
      for (const auto& [name, definition] : object_in(value).items()) {
        subschema_at(definition, path + pointer_step(name));
      }
    } else if (keyword == "$ref") {
      clauses.push_back({referred_to(string_in(value))});
    } else if (keyword == "allOf") {
      for (const SubschemaId part : subschemas_in(value, path)) {
        clauses.push_back({part});
      }
    } else if (keyword == "anyOf" || keyword == "oneOf") {
      clauses.push_back(subschemas_in(value, path));
    } else if (keyword == "enum") {
      clauses.push_back(enumerated(list_in(value)));
    } else if (keyword == "const") {
      clauses.push_back({constant(value)});
    } else {
      return false;
    }
    return true;
  }

  void read_assertion(const std::string& keyword, const Json& value, const std::string& path,
                      Assertions& assertions) {
    if (keyword == "type") {
      assertions.kinds = kinds_of_type(value);
    } else if (keyword == "minimum" || keyword == "exclusiveMinimum" || keyword == "maximum" ||
               keyword == "exclusiveMaximum") {
      assertions.interval = assertions.interval.within(interval_of_bound(keyword, value));
    } else if (!read_for_strings(keyword, value, assertions) &&
               !read_for_arrays(keyword, value, path, assertions) &&
               !read_for_objects(keyword, value, path, assertions)) {
      fail("the keyword {} is not supported", in_quotes(keyword));
    }
  }

  bool read_for_strings(const std::string& keyword, const Json& value, Assertions& assertions) {
    if (keyword == "minLength") {
      assertions.length.least = least_count_of(value);
    } else if (keyword == "maxLength") {
      assertions.length.most = count_of(value);
    } else if (keyword == "pattern" || keyword == "format") {
      const std::string& text = string_in(value);
      const bool is_format = keyword == "format";
      std::shared_ptr<const Automaton>& automaton = automata_[{is_format, text}];
      if (!automaton) {
        automaton = std::make_shared<Automaton>(is_format ? automaton_of_format(text, budget_)
                                                          : automaton_of_pattern(text, budget_));
      }
      assertions.patterns.push_back(automaton);
      if (is_format) assertions.longest_of_format = longest_of_format(text);
    } else {
      return false;
    }
    return true;
  }

  bool read_for_arrays(const std::string& keyword, const Json& value, const std::string& path,
                       Assertions& assertions) {
    if (keyword == "minItems") {
      assertions.size.least = least_count_of(value);
    } else if (keyword == "maxItems") {
      assertions.size.most = count_of(value);
    } else if (keyword == "prefixItems") {
      assertions.prefix_items = subschemas_in(value, path);
    } else if (keyword == "items") {
      if (value.is_array()) fail("it must be one schema; for a tuple, use prefixItems");
      assertions.items = subschema_at(value, path);
    } else {
      return keyword == "uniqueItems" && value == false;
    }
    return true;
  }

  bool read_for_objects(const std::string& keyword, const Json& value, const std::string& path,
                        Assertions& assertions) {
    if (keyword == "properties") {
      for (const auto& [name, property] : object_in(value).items()) {
        assertions.property_order.push_back(name);
        assertions.properties[name] = subschema_at(property, path + pointer_step(name));
      }
    } else if (keyword == "required") {
      for (const Json& name : list_in(value)) {
        if (!name.is_string()) fail("it must be a list of strings");
        assertions.required.push_back(string_in(name));
      }
    } else if (keyword == "additionalProperties") {
      assertions.additional_properties = subschema_at(value, path);
    } else {
      return false;
    }
    return true;
  }

  SubschemaId referred_to(const std::string& reference) {
    const Json* target = &root_;
    for (const std::string& key : keys_of_reference(reference)) {
      budget_.spend(1 + target->size() / 16);
      target = child_of(*target, key);
      if (target == nullptr) fail("there is nothing at {}", in_quotes(reference));
    }
    return subschema_at(*target, printable(reference));
  }

  SubschemaId one_of_strings(std::vector<std::string> strings) {
    Assertions assertions{.kinds = kStringValue};
    assertions.strings =
        std::make_shared<Automaton>(Automaton::of_strings(std::move(strings), budget_));
    return add({.assertions = std::move(assertions)});
  }

  std::vector<SubschemaId> enumerated(const Json& values) {
    std::vector<SubschemaId> alternatives;
    std::vector<std::string> strings;
    for (const Json& value : values) {
      if (value.is_string()) {
        strings.push_back(string_in(value));
      } else {
        alternatives.push_back(constant(value));
      }
    }
    if (!strings.empty()) alternatives.push_back(one_of_strings(std::move(strings)));
    return alternatives;
  }

  /// A subschema that this value alone satisfies.
  SubschemaId constant(const Json& value) {
    if (value.is_string()) return one_of_strings({string_in(value)});
    Assertions only{.kinds = kNullValue};
    if (value.is_boolean()) {
      only.kinds = value.get<bool>() ? kTrueValue : kFalseValue;
    } else if (value.is_number()) {
      only.kinds = value.is_number_float() ? kIntegerValue | kFractionValue : kIntegerValue;
      only.interval = interval_of_constant(value);
    } else if (value.is_array()) {
      only.kinds = kArrayValue;
      only.size.least = only.size.most = value.size();
      for (const Json& item : value) {
        only.prefix_items.push_back(constant(item));
      }
    } else if (value.is_object()) {
      only.kinds = kObjectValue;
      only.additional_properties = add({.clauses = Clauses(1)});
      for (const auto& [name, member] : value.items()) {
        only.required.push_back(name);
        only.properties[name] = constant(member);
      }
    }
    return add({.assertions = std::move(only)});
  }

  const Json& root_;
  Budget& budget_;
  Document document_;
  std::map<const Json*, SubschemaId> ids_;
  std::deque<const Json*> unread_;
  /// By whether it is a format, and its text.
  std::map<std::pair<bool, std::string>, std::shared_ptr<const Automaton>> automata_;
};

}  // namespace

Document read_schema(std::string_view json_text, Budget& budget) {
  const Json root = parse_schema_json(json_text);
  return SchemaReader(root, budget).read();
}

}  // namespace dojo::sampling
