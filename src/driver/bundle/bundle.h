// What a bundle holds, and how that lies in the files of its image.
#pragma once

#include <filesystem>

#include "driver/bundle/schedules.h"
#include "driver/bundle/vectors.h"
#include "driver/oci/layout.h"
#include "support/ownership.h"

namespace dojo::bundle {

/// A language model travels as its checkpoint, from which the Dojo that deploys it makes a source.
struct CarriedCheckpoint {
  /// Of its folder or its file, among the library's data.
  std::string path;
  /// How it is to be run, as JSON.
  std::string settings;
};

/// One library, before any hardware is chosen for it.
struct PackedLibrary {
  std::string name;
  std::string signature;
  std::vector<std::string> open_sizes;
  /// Its `file` is a bare name, and it has no path.
  Source source;
  /// A model's external data, by the paths that it knows it by.
  oci::Files data;
  std::map<std::string, Array> constants;
  /// Only those that say what is computed. The constants are left out.
  Options options;
  std::vector<KnownSchedule> schedules;
  std::vector<TestVector> vectors;
  /// With one, it has no source, options or vectors.
  std::optional<CarriedCheckpoint> checkpoint;
};

enum class Kind : std::uint8_t { Ir, Source };

struct Bundle {
  Kind kind = Kind::Ir;
  std::string digest;
  /// Of an IR bundle.
  std::vector<PackedLibrary> libraries;
  /// Of a source bundle.
  oci::Files files;
};

/// Fails unless the place is new, empty or an earlier bundle, or else a folder and forced.
void check_bundle_destination(const std::filesystem::path& directory, const Force& force);

oci::Written write_ir_bundle(const std::vector<PackedLibrary>& libraries,
                             const std::vector<std::string>& targets,
                             const std::filesystem::path& directory);
/// `files` gets the manifest added.
oci::Written write_source_bundle(oci::Files files, const std::vector<PackedLibrary>& libraries,
                                 const std::vector<std::string>& targets,
                                 const std::filesystem::path& directory);

/// Fails, naming the bundle and the part, on anything that is damaged or is from a later release.
Bundle read_bundle(const std::string& place);

}  // namespace dojo::bundle
