// The text of a file, before it is split into tokens and when an error points into it.
#pragma once

#include <string>
#include <string_view>

#include "support/error.h"
#include "support/text.h"

namespace dojo::notation {

/// Drops a byte order mark and ends every line with one '\n'. Fails on what is not UTF-8 text.
std::string clean_source(std::string_view bytes, const std::string& file);

/// `file:3:18: error: ...`, then the line and a caret. It is valid UTF-8 whatever the source holds.
std::string render_error(const SourceError& error, std::string_view source,
                         const std::string& file);

/// `3:18`, for a message that names a second place.
std::string place(Location location);

/// `1 result`, `2 results`.
std::string counted(std::size_t count, std::string_view noun);

}  // namespace dojo::notation
