// The fixed host code of a GPU's library. Above a thin layer, CUDA and OpenCL share all of it.
//
// Each kernel or model NAME defines `NAME_measure`, `NAME_enqueue` and, from those, a `dojo_work`
// called `NAME_work`. `dojo_run` runs that, and `DOJO_PACKED(NAME)` exports its packed calls.
#pragma once

#include <string>

#include "core/target/target.h"

namespace dojo::emit {

/// Includes and macros. `first_lines` come before any header.
std::string print_gpu_prelude(const std::string& name, const std::string& first_lines);

/// It follows the device's code.
std::string print_gpu_runtime(const Target& target);

}  // namespace dojo::emit
