// What the store needs to know of this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace dojo {

/// $DOJO_CACHE, or else `dojo` in $XDG_CACHE_HOME or ~/.cache.
std::optional<std::filesystem::path> cache_directory();

/// The store's file in that directory.
std::optional<std::filesystem::path> store_file();

/// The same on all machines with this processor, as in `AMD EPYC (family 26, model 2, AVX-512)`.
std::string processor_model();

}  // namespace dojo
