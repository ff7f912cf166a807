#pragma once

#include <string>
#include <string_view>

namespace dojo {

/// A 128-bit hash as 32 hexadecimal digits. It tells contents apart, but is not cryptographic.
std::string content_hash(std::string_view content);

}  // namespace dojo
