#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dojo {

/// `; did you mean 'exp'?`, or nothing if no candidate is a likely slip away from `written`.
std::string did_you_mean(std::string_view written, const std::vector<std::string>& candidates);

}  // namespace dojo
