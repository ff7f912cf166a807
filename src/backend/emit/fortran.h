#pragma once

#include <string>

#include "core/ir/program.h"

namespace dojo {

/// The Fortran module NAME_module, with interfaces to the calls in NAME.h. Fails if Fortran cannot
/// take the name.
std::string emit_fortran(const Program& interface, const std::string& name, bool is_model);

}  // namespace dojo
