// What a library that Dojo compiled says of itself, so that it can be called with no source.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "driver/build/build.h"

namespace dojo {

/// Its bytes, as the library holds them.
std::string description_of(const Build& built);
/// C that puts those into the library, if that is compiled with its packed calls.
std::string description_in_c(const Build& built);

/// A build with that binary, but no source, no C and no weights. Nothing if it holds no
/// description.
std::optional<Build> described_build(std::string binary);

/// Gives such a build its weights: the file's, or else those that are embedded in it.
void give_weights(Build& built, const std::optional<Array>& file);

/// What write_library() wrote to a folder. `name` may be empty if there is only one library.
Build read_library(const std::filesystem::path& directory, const std::string& name);

}  // namespace dojo
