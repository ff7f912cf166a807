// Arrays of any other framework, through DLPack.
#pragma once

#include <optional>
#include <string>

#include "binding/operand.h"

namespace dojo::python {

/// Nothing unless the object has `__dlpack__`. Fails, calling it `name`, unless it is in this
/// processor's memory.
std::optional<Operand> read_dlpack(nb::handle object, const std::string& name);

}  // namespace dojo::python
