// The host's side of one kernel or model: the `dojo_work` that runtime.h describes.
#pragma once

#include <string>

#include "backend/emit/gpu/device.h"
#include "backend/emit/text.h"

namespace dojo::emit {

/// What `NAME` is followed by in the functions that a work defines.
const std::vector<std::string>& work_suffixes();

/// The function with room, last in its workspace, for the code of a bad subscript if it needs any.
code::Function with_status(code::Function function);

/// Defines the unit's plan and work. Its function must have been
/// through with_status().
std::string print_kernel_work(Unit& unit, DeviceCode& device);

/// Starts `NAME_measure`: unpacks the sizes, runs the plan and measures the arrays. `bytes[0]`
/// is then the end of the plan's workspace.
void begin_measure(Writer& out, Unit& unit);
/// The letters of dojo_work.
std::string uses_of_arrays(const Program& program);

}  // namespace dojo::emit
