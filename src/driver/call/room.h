// Calls of a model that finds sizes in its data, for callers who name no max_extent.
#pragma once

#include <cstdint>
#include <functional>

#include "support/array.h"

namespace dojo {

inline constexpr std::int64_t kFirstMaxExtent = 64;

/// Calls with `max_extent`, and with twice as much until that is enough. Returns the last.
std::int64_t call_with_enough_room(std::int64_t max_extent,
                                   const std::function<void(std::int64_t)>& call);

/// The part of a result that a call has filled, given the shape that it wrote.
Array filled_part(const Array& result, const Array& shape);

}  // namespace dojo
