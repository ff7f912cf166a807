// Lists as they appear in messages.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace dojo {

/// `a`, `a and b`, `a, b and c`.
std::string listed(const std::vector<std::string>& words);
/// `M=4, N=8`.
std::string assignments(const std::map<std::string, std::int64_t>& values);
/// `[4, 8]`.
std::string bracketed(std::span<const std::int64_t> shape);

}  // namespace dojo
