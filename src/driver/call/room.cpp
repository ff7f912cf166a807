#include "driver/call/room.h"

#include "core/ir/implicit.h"
#include "support/error.h"

namespace dojo {

std::int64_t call_with_enough_room(std::int64_t max_extent,
                                   const std::function<void(std::int64_t)>& call) {
  // It ends at the latest when the memory is refused.
  for (;; max_extent *= 2) {
    try {
      call(max_extent);
      return max_extent;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find(kBeyondMaxExtent) == std::string_view::npos) throw;
    }
  }
}

Array filled_part(const Array& result, const Array& shape) {
  std::vector<std::int64_t> extents(shape.count());
  for (std::int64_t axis = 0; axis < shape.count(); ++axis) {
    extents[axis] = shape.integer(axis);
  }
  return result.part(0, result.type(), extents);
}

}  // namespace dojo
