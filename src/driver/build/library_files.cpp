#include "driver/build/library_files.h"

#include "backend/emit/fortran.h"
#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "frontend/notation/schedule_file.h"
#include "support/files.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

/// The files whose names a library's users depend on. Those that it lacks are empty.
struct LibraryPaths {
  fs::path header;
  fs::path code;
  fs::path binary;
  fs::path weights;
  fs::path fortran;
};

LibraryPaths library_paths(const fs::path& directory, const std::string& name, const Target& target,
                           bool with_weights, bool with_fortran) {
  return {.header = directory / (name + ".h"),
          .code = directory / (name + source_extension(target)),
          .binary = directory / ("lib" + name + ".so"),
          .weights = with_weights ? directory / (name + ".weights") : fs::path(),
          .fortran = with_fortran ? directory / (name + ".f90") : fs::path()};
}

void require_room_at(const LibraryPaths& paths, const Source& source, const Force& force) {
  const std::pair<fs::path, FileKind> files[] = {{paths.code, FileKind::CText},
                                                 {paths.header, FileKind::CText},
                                                 {paths.binary, FileKind::Binary},
                                                 {paths.weights, FileKind::Weights},
                                                 {paths.fortran, FileKind::Fortran}};
  for (const auto& [path, kind] : files) {
    require_not_input(path, {source.path});
    require_replaceable(path, kind, force);
  }
}

bool may_hold_optimised(const fs::path& path, const Build& built) {
  std::error_code absent;
  if (fs::equivalent(path, built.source.path, absent)) return false;
  if (fs::equivalent(path, built.given_schedule, absent)) return false;
  return !fs::is_directory(path, absent) && is_replaceable(path, FileKind::Optimised);
}

fs::path place_for(const std::string& extension, const Build& built, const fs::path& directory) {
  fs::path path = directory / (built.name + extension);
  while (!may_hold_optimised(path, built)) {
    path.replace_extension(".optimised" + extension);
  }
  return path;
}

/// An earlier build's would pass for this one's. A link to it is the user's, and stays.
void remove_stale_binary(const fs::path& path) {
  std::error_code absent;
  if (fs::is_regular_file(path, absent)) fs::remove(fs::canonical(path, absent), absent);
}

}  // namespace

std::vector<fs::path> write_library(const Build& built, const fs::path& directory,
                                    const Force& force, bool with_fortran) {
  const Artifacts& artifacts = built.artifacts;
  const bool with_weights = built.model && !built.model->embeds;
  const LibraryPaths paths =
      library_paths(directory, built.name, built.target, with_weights, with_fortran);
  require_room_at(paths, built.source, force);
  if (with_fortran && built.entries.size() > 1) fail("--fortran is for a library with one entry");
  const std::string module =
      with_fortran ? emit_fortran(built.program, built.name, built.model && built.model->has_handle)
                   : "";

  make_directories(directory);
  std::vector<fs::path> written;
  StagedFiles files;
  // A library that was loaded may have come without these.
  if (!artifacts.c.header.empty())
    files.add(written.emplace_back(paths.header), {artifacts.c.header});
  if (!artifacts.c.source.empty())
    files.add(written.emplace_back(paths.code), {artifacts.c.source});
  if (!artifacts.binary.empty())
    files.add(written.emplace_back(paths.binary), {artifacts.binary}, /*executable=*/true);
  if (!artifacts.optimised.empty() || !built.source.path.empty())
    files.add(written.emplace_back(place_for(".dojo", built, directory)),
              {kWrittenByDojo, artifacts.optimised});
  if (built.has_schedule) {
    files.add(schedule_path(built, directory),
              {kWrittenByDojo, to_schedule_text(schedule_from(artifacts.moves))});
  }
  if (with_weights) {
    files.add(written.emplace_back(paths.weights), {built.model->weights.view()});
  }
  if (with_fortran) files.add(written.emplace_back(paths.fortran), {module});
  files.commit();
  if (artifacts.binary.empty()) remove_stale_binary(paths.binary);
  return written;
}

void require_room_for_library(const Source& source, const BuildOptions& options,
                              const fs::path& directory, const Force& force, bool with_fortran) {
  // Finding the name takes a reading of the source, which a new folder is spared.
  std::error_code absent;
  if (!fs::is_directory(directory, absent)) return;
  const PlanSummary form = read_form(source, options);
  require_room_at(library_paths(directory, options.name.empty() ? form.name : options.name,
                                options.targets.picked(),
                                form.form == Form::Handle && !options.embed_weights, with_fortran),
                  source, force);
}

fs::path schedule_path(const Build& built, const fs::path& directory) {
  return place_for(".schedule", built, directory);
}

}  // namespace dojo
