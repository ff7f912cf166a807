// What the commands share in talking to the user.
#pragma once

#include <string>
#include <vector>

#include "driver/build.h"

namespace dojo::cli {

/// `12.3 ms`, in a unit that suits the value.
std::string duration_text(double seconds);

void warn(const std::vector<std::string>& warnings);

/// Builds, and says on standard error how that went.
Build build_and_tell(const Source& source, const Options& options);

}  // namespace dojo::cli
