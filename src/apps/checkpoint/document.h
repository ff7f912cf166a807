// JSON whose objects may have very many members, as a safetensors header does.
#pragma once

#include <filesystem>
#include <optional>

#include "support/json.h"

namespace dojo::checkpoint {

inline constexpr std::size_t kLargestDocument = std::size_t{32} << 20U;

/// Fails unless the text is a JSON object. Unlike parse_json(), it takes linear time.
Json parse_object(std::string_view text);
Json read_object(const std::filesystem::path& path, std::size_t limit = kLargestDocument);

/// Nothing if the member is missing or null.
std::optional<JsonField> given(const JsonField& object, const std::string& name);

}  // namespace dojo::checkpoint
