// A target as a JSON file.
#pragma once

#include <filesystem>
#include <string>

#include "core/target/target.h"

namespace dojo {

/// Fails, naming the file and the field, unless it describes a machine that code can be made for.
Target read_target_file(const std::filesystem::path& path);

/// Text from which read_target_file() makes this target again, with every field that applies.
std::string to_target_file(const Target& target);

}  // namespace dojo
