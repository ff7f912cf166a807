#pragma once

#include <cstdint>

#include "core/ir/program.h"

namespace dojo {

/// A well-typed program of any shape that the builders can make. It need not be safe to run.
Program random_program(std::uint64_t seed);

}  // namespace dojo
