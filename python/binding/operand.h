#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/type.h"

namespace dojo::python {

namespace nb = nanobind;

/// The memory of a NumPy array, a PyTorch tensor or any DLPack tensor.
struct Operand {
  /// Keeps the memory alive.
  nb::object owner;
  /// So does this, for what was lent through DLPack.
  std::shared_ptr<void> loan;
  /// Nothing for a dtype that Dojo lacks.
  std::optional<Type> type;
  std::byte* data = nullptr;
  std::vector<std::int64_t> shape;
  /// In bytes. Empty if the elements are dense and row-major.
  std::vector<std::int64_t> strides;
  bool is_writable = true;
  bool is_tensor = false;
  /// It is a tensor in a CUDA device's memory, which the host must not touch.
  bool is_on_device = false;
};

/// Python's `str(object.name)`.
inline std::string attribute_text(nb::handle object, const char* name) {
  const nb::object attribute = object.attr(name);
  return nb::str(nb::handle(attribute)).c_str();
}

}  // namespace dojo::python
