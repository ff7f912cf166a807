// Names that the notation can take, for things that were named elsewhere.
#pragma once

#include <map>
#include <string>

#include "core/ir/program.h"

namespace dojo {

std::string as_identifier(const std::string& name);

/// A program with no body, under other names. `names` has one for each parameter and size.
Program renamed_interface(Program interface, const std::map<std::string, std::string>& names);

}  // namespace dojo
