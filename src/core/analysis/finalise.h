#pragma once

#include "core/ir/program.h"

namespace dojo {

/// What every program goes through before a move is played on it, whether it was read or
/// generated: it is made safe, and its marks are verified. Throws a SourceError.
Program finalise(const Program& program);

}  // namespace dojo
