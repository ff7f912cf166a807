#include "apps/checkpoint/extents.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace dojo::checkpoint {

std::int64_t element_count(const std::vector<std::int64_t>& shape) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 48;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || extent > kMostElements / count) {
      fail("the shape {} is too large", bracketed(shape));
    }
    count *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

void check_extents(std::vector<Extent> extents, std::int64_t available) {
  std::ranges::sort(extents);
  const Extent* previous = nullptr;
  for (const Extent& extent : extents) {
    if (extent.start > available || extent.bytes > available - extent.start) {
      fail("it is truncated: the tensor {} takes {} bytes from byte {} of the data, which has {}",
           in_quotes(extent.name), extent.bytes, extent.start, available);
    }
    if (previous != nullptr && extent.start < previous->start + previous->bytes) {
      fail("the tensors {} and {} overlap", in_quotes(previous->name), in_quotes(extent.name));
    }
    previous = &extent;
  }
}

}  // namespace dojo::checkpoint
