// PyTorch's side of a call. It goes through PyTorch's Python API, so any version will do and none
// is needed.
#pragma once

#include <string>

#include "binding/operand.h"

namespace dojo::python {

/// Nothing unless the object is a tensor. Fails, calling it `name`, if its elements are out of
/// reach or if using them would silently lose a gradient.
std::optional<Operand> read_tensor(nb::handle object, const std::string& name);

/// A tensor that shares the memory of an array from allocate_ndarray().
nb::object to_tensor(const Operand& array);

/// Tells autograd that a tensor has changed, as PyTorch's own in-place operations do.
void mark_written(const Operand& tensor);

}  // namespace dojo::python
