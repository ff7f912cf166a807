#pragma once

#include <optional>
#include <string>

#include "core/ir/program.h"

namespace dojo {

/// Makes a freshly read program safe to run: adds the requirements that keep its subscripts in
/// bounds, and marks as checked the accesses that no requirement can cover.
///
/// Throws a SourceError for a subscript that is out of bounds wherever it runs, a read of an
/// element that was never written, a result left partly unwritten, and a temporary whose size
/// has no bound in terms of the sizes.
Program make_safe(const Program& program);

/// How one of the named assignments reads an element that was never written, if at any size it
/// does. Code that computes a value early must not, even if nothing then uses the value.
std::optional<std::string> unwritten_read(const Program& program, const Names& assignments);

}  // namespace dojo
