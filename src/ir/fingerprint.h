#pragma once

#include <string>

#include "ir/program.h"

namespace dojo {

/// A hash that is the same for programs that differ only in their names.
std::string fingerprint(const Program& program);

}  // namespace dojo
