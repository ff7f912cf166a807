// Writing a library out.
#pragma once

#include <filesystem>
#include <vector>

#include "driver/build/build.h"
#include "support/ownership.h"

namespace dojo {

/// Writes NAME.h, NAME.c or NAME.cu, libNAME.so and the optimised program, all or none, and returns
/// their paths. The last goes to NAME.dojo, or to NAME.optimised.dojo if that would replace the
/// source or any file that Dojo did not write. The moves go to schedule_path() along with them,
/// unless it is a model. A model's weights go to NAME.weights, unless they are embedded.
std::vector<std::filesystem::path> write_library(const Build& built,
                                                 const std::filesystem::path& directory,
                                                 const Force& force = {},
                                                 bool with_fortran = false);

/// Refuses what write_library() would, but before the work of building.
void require_room_for_library(const Source& source, const BuildOptions& options,
                              const std::filesystem::path& directory, const Force& force,
                              bool with_fortran = false);

/// NAME.schedule, or NAME.optimised.schedule if that would replace the schedule that was given or
/// any file that Dojo did not write.
std::filesystem::path schedule_path(const Build& built, const std::filesystem::path& directory);

}  // namespace dojo
