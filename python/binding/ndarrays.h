// NumPy's side of a call. No other file sees its C API.
#pragma once

#include <array>
#include <span>
#include <string>

#include "binding/operand.h"

namespace dojo::python {

void import_numpy();

/// Nothing unless the object is a NumPy array. Fails, calling it `name`, on a masked one.
std::optional<Operand> read_ndarray(nb::handle object, const std::string& name);

/// The memory of one result's latest arrays, which is used again once nothing else refers to it.
/// Paging in a large array afresh can take longer than the kernel does. It needs the GIL.
class RecentBlocks {
 public:
  nb::object take(std::int64_t bytes);

 private:
  /// In `y = kernel(x)`, the last result is alive until the next has been made.
  std::array<nb::object, 2> blocks_;
};

/// A new uninitialised array on a 64-byte boundary. NumPy has no bf16, so that is held as int16.
Operand allocate_ndarray(Type type, std::span<const std::int64_t> shape,
                         RecentBlocks* recent = nullptr);

/// Copies between operands of one type and shape, whatever their layouts.
void copy_elements(const Operand& from, const Operand& to);

/// The NumPy scalar that an array with no dimensions holds.
nb::object to_numpy_scalar(const Operand& array);

/// The Python number that a NumPy scalar holds; any other object as it is.
nb::object from_numpy_scalar(nb::handle object);

}  // namespace dojo::python
