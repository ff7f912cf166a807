// The variables that huggingface_hub reads.
#pragma once

#include <filesystem>
#include <string>

namespace dojo::checkpoint::hub {

std::filesystem::path cache_folder();
/// With no final slash.
std::string endpoint();
/// Empty if there is none.
std::string access_token();

/// Whether the variable is 1, ON, YES or TRUE, in any case.
bool is_set(const char* variable);
bool is_offline();
/// A variable's number of seconds, which is 10 by default.
double timeout_seconds(const char* variable);

}  // namespace dojo::checkpoint::hub
