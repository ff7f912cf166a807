// `dojo pack`: programs, before the decisions that depend on hardware, as an OCI image.
#pragma once

#include "driver/build/buildable.h"
#include "driver/bundle/bundle.h"

namespace dojo::bundle {

/// What packing is for where the user does not say. Neither depends on the machine that packs.
inline constexpr const char* kUsualTargets = "x86-64,avx2,avx512,neon,rvv";
inline constexpr int kUsualThreads = 8;

struct CheckpointToPack {
  /// With its name, its data and its checkpoint.
  PackedLibrary library;
  /// What the checkpoint gives here, whose schedules go with it.
  Buildable buildable;
};

struct PackRequest {
  std::vector<std::string> files;
  /// Its target is a list. Each size goes to the files that have it.
  Options options;
  Kind kind = Kind::Ir;
  std::filesystem::path destination;
  /// If set, it gives the inputs of the test vector, for a signature.
  std::function<Arguments(const Program&)> sample;
  Force force;
  /// Hears of each step, for the user.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
  /// If set, it stands for the files.
  std::optional<CheckpointToPack> checkpoint;
};

struct Packed {
  oci::Written image;
  std::vector<std::string> libraries;
  std::vector<std::string> targets;
  std::vector<std::string> warnings;
};

Packed pack(const PackRequest& request);

/// The values of `sizes` that are for some of `names`.
Sizes sizes_among(Sizes sizes, const std::vector<std::string>& names);
/// Fails if the options have a size that none of `names` is.
void require_known_sizes(const Options& options, const std::vector<std::string>& names,
                         const std::string& owner);

}  // namespace dojo::bundle
