// What the machine that runs Dojo says about itself.
#pragma once

#include <cstdint>
#include <optional>

#include "core/target/target.h"

namespace dojo {

/// All that both the processor and the operating system support.
InstructionSet host_instructions();

/// Those of this processor's that extend a built-in target, which must be one that it runs.
Extensions host_extensions(std::string_view base);

/// As name_of() gives it; empty if Dojo has no instructions for it.
std::string_view host_architecture();

/// The width of RISC-V's vector registers, up to the most that Dojo uses; 0 if there are none.
int host_scalable_vector_bytes();

/// The size of the first core's data cache at `level`, from 1 to 3.
std::optional<std::int64_t> host_cache_bytes(int level);

}  // namespace dojo
