// A schema as it was written, with its keywords checked and its references resolved.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/sampling/schema/numbers.h"
#include "apps/sampling/text/automaton.h"
#include "apps/sampling/text/regex.h"

namespace dojo::sampling {

using SubschemaId = std::uint32_t;

/// Bits of a set.
enum ValueKind : unsigned {
  kNullValue = 1,
  kTrueValue = 2,
  kFalseValue = 4,
  kIntegerValue = 8,
  kFractionValue = 16,
  kStringValue = 32,
  kArrayValue = 64,
  kObjectValue = 128,
  kAnyValue = 255,
};

/// What the keywords of one subschema demand, without its combinators.
struct Assertions {
  unsigned kinds = kAnyValue;
  Interval interval;

  Count length;
  /// From `enum` and `const`.
  std::shared_ptr<const Automaton> strings;
  /// From `pattern` and `format`. Some validators accept more than these do.
  std::vector<std::shared_ptr<const Automaton>> patterns;
  std::uint32_t longest_of_format = kUnlimited;

  Count size;
  std::vector<SubschemaId> prefix_items;
  std::optional<SubschemaId> items;

  std::vector<std::string> property_order;
  std::map<std::string, SubschemaId> properties;
  std::vector<std::string> required;
  std::optional<SubschemaId> additional_properties;
};

struct Subschema {
  /// As in `#/properties/name`.
  std::string path;
  /// If there are any, then there are no clauses.
  std::optional<Assertions> assertions;
  /// A value must satisfy at least one subschema of each.
  std::vector<std::vector<SubschemaId>> clauses;
};

/// It is read as `anyOf`, which means the same if no value satisfies two branches.
struct OneOf {
  std::string path;
  std::vector<SubschemaId> branches;
  /// All the keywords beside it.
  SubschemaId context = 0;
};

struct Document {
  /// The first is the whole schema.
  std::deque<Subschema> subschemas;
  std::vector<OneOf> one_ofs;
};

}  // namespace dojo::sampling
