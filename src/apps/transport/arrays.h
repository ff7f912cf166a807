// Arrays of doubles and of complex numbers, and runs of their rows.
#pragma once

#include <complex>
#include <span>

#include "dojo/tensor.h"
#include "support/array.h"

namespace dojo::transport {

using Complex = std::complex<double>;

struct Range {
  std::int64_t first = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - first; }
  std::int64_t last() const { return end - 1; }
  bool holds(std::int64_t index) const { return first <= index && index < end; }
  Range shifted(std::int64_t by) const { return {first + by, end + by}; }
  /// One of `count` runs, as nearly equal as they can be.
  Range share(std::int64_t index, std::int64_t count) const {
    return {first + (size() * index / count), first + (size() * (index + 1) / count)};
  }
};

/// Two for each element of a complex array.
inline std::span<double> reals(const Array& array) {
  return {reinterpret_cast<double*>(array.data()), array.bytes() / sizeof(double)};
}

inline Complex* complexes(const Array& array) { return reinterpret_cast<Complex*>(array.data()); }

inline Tensor tensor_of(const Array& array) { return {array.type(), array.data(), array.shape()}; }
inline Tensor flat_tensor_of(const Array& array) {
  return {reals(array).data(), {std::ssize(reals(array))}};
}

/// Not yet filled. Its memory is that of the last such array that this thread let go of, which is
/// still in the cache, and costs no page faults.
Array recycled(Type type, std::vector<std::int64_t> shape);

// These two share the array's memory.
Array rows_of(const Array& array, Range rows);
Array row_of(const Array& array, std::int64_t row);

/// A copy of part of the second axis.
Array columns_of(const Array& array, Range columns);
/// The reverse. `source` has as many rows as `array`, and whole columns.
void set_columns(const Array& array, std::int64_t first, const Array& source);

}  // namespace dojo::transport
