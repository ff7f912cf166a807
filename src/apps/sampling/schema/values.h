// The JSON of a schema, and the meanings of the plain values that its keywords take.
#pragma once

#include <string>
#include <string_view>

#include "apps/sampling/schema/document.h"
#include "support/json.h"

namespace dojo::sampling {

Json parse_schema_json(std::string_view text);

/// A key as a step of a JSON pointer, and back from a step of one in a URI.
std::string pointer_step(const std::string& key);
std::vector<std::string> keys_of_reference(const std::string& reference);

// These fail with no place, which the caller adds.
unsigned kinds_of_type(const Json& type);
std::uint32_t count_of(const Json& count);
/// The numbers that `minimum`, `maximum` or an exclusive form of them allows.
Interval interval_of_bound(std::string_view keyword, const Json& bound);
Interval interval_of_constant(const Json& number);

}  // namespace dojo::sampling
