#pragma once

#include <string>
#include <string_view>

#include "core/ir/program.h"
#include "frontend/notation/reading.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// The kernels, with names and types checked, but neither subscripts nor
/// marks. Throws a SourceError.
Module elaborate(const std::vector<KernelSyntax>& kernels, const std::string& file,
                 const Reading& reading);

}  // namespace dojo::notation
