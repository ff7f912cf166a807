#pragma once

#include <string>
#include <string_view>

#include "core/ir/program.h"

namespace dojo::notation {

/// The kernels of a cleaned source, with names and types checked, but neither subscripts nor
/// marks. Throws a SourceError.
Module elaborate(std::string_view source, const std::string& file);

}  // namespace dojo::notation
