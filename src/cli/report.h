// What the commands share in talking to the user.
#pragma once

#include <string>
#include <vector>

#include "driver/build/build.h"

namespace dojo::cli {

/// `12.3 ms`, in a unit that suits the value.
std::string duration_text(double seconds);

/// `12.3 MB`, or in kB or GB if that suits it better.
std::string megabytes(std::size_t bytes);

void warn(const std::vector<std::string>& warnings);

using Row = std::vector<std::string>;
/// The first `text_columns` are set to the left, and the rest to the right.
void print_table(const std::vector<Row>& rows, std::size_t text_columns);

/// Says on standard error how a build went, with its warnings.
void tell_of_build(const Build& built, double seconds);

/// Lists what write_library() returned, and the schedule that went with it.
void print_files(const Build& built, const std::vector<std::filesystem::path>& files);

/// Builds, with the moves in `schedule_file` unless that is empty, and tells of it.
Build build_and_tell(const Source& source, const BuildOptions& options,
                     const std::string& schedule_file = "");

}  // namespace dojo::cli
