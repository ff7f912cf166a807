#pragma once

#include "ir/program.h"

namespace dojo {

/// Throws a SourceError, naming the conflict, if a mark could change the program's result.
void verify_marks(const Program& program);

}  // namespace dojo
