#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/array.h"

namespace dojo::check {

/// The unmapped bytes on each side of a guarded array's pages.
constexpr std::size_t kGuardBytes = std::size_t{1} << 20U;

enum class Placement : std::uint8_t {
  AtEnd,      ///< It ends where its pages do.
  Unaligned,  ///< It starts one element into its pages.
  AtStart,
};

/// An array alone in its pages, between two that are unmapped. The rest of its pages is filled
/// with a pattern.
class GuardedArray {
 public:
  GuardedArray(Type type, const std::vector<std::int64_t>& shape, Placement placement);

  const Array& array() const { return array_; }
  void make_read_only() const;
  /// Whether the bytes around the array still hold their pattern.
  bool has_clean_margins() const;

 private:
  Array array_;
  std::byte* pages_ = nullptr;
  std::size_t page_bytes_ = 0;
};

}  // namespace dojo::check
