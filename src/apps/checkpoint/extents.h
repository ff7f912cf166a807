#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dojo::checkpoint {

/// Where a tensor lies among a file's data.
struct Extent {
  std::int64_t start = 0;
  std::int64_t bytes = 0;
  std::string name;

  auto operator<=>(const Extent&) const = default;
};

/// Fails if it is so large that its bytes could not be counted.
std::int64_t element_count(const std::vector<std::int64_t>& shape);

/// Fails if two overlap, or one ends past the `available` bytes.
void check_extents(std::vector<Extent> extents, std::int64_t available);

}  // namespace dojo::checkpoint
