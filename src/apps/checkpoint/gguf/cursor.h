#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/error.h"

namespace dojo::checkpoint::gguf {

static_assert(std::endian::native == std::endian::little);

/// Reads numbers and strings from the front of some bytes.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count, std::size_t width = 1) {
    if (count > rest_.size() / width) fail("the file is truncated, or a length in it is wrong");
    const std::string_view taken = rest_.substr(0, count * width);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Number>
  Number number() {
    Number value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view string() { return take(number<std::uint64_t>()); }

 private:
  std::string_view rest_;
};

}  // namespace dojo::checkpoint::gguf
