// `dojo deploy`: makes the decisions that packing left open, for the machine where a bundle lands.
#pragma once

#include "driver/build/buildable.h"
#include "driver/bundle/bundle.h"

namespace dojo::bundle {

struct DeployRequest {
  std::string bundle;
  std::filesystem::path directory;
  /// An empty target is the machine's own. Each size goes to the libraries that have it open.
  Options options;
  /// Only says what it would choose.
  bool is_dry_run = false;
  /// The path of another machine's /proc/cpuinfo, to choose for in place of this one.
  std::string cpuinfo;
  /// Ends a search, and keeps the best so far. It is asked only while one runs.
  std::function<bool()> is_interrupted;
  Force force;
  /// Takes the path of a checkpoint, its settings and the library's name.
  std::function<Buildable(const std::filesystem::path&, const std::string&, const std::string&)>
      read_checkpoint;
};

/// Some of a library's kernels whose schedules were picked for one reason.
struct PickedKernels {
  Origin origin = Origin::Expert;
  std::string reason;
  std::size_t count = 0;
};

struct DeployedLibrary {
  std::string name;
  std::vector<PickedKernels> schedules;
  /// These are empty after a dry run.
  std::string check;
  std::string vectors;
  std::vector<std::string> moves;
};

struct Deployment {
  Kind kind = Kind::Ir;
  std::string digest;
  std::string processor;
  /// The built-in target with the chosen instructions.
  std::string target;
  int threads = 1;
  std::string reason;
  std::vector<DeployedLibrary> libraries;
  /// What it wrote, within the folder.
  std::vector<std::string> files;
  std::vector<std::string> warnings;
};

/// The folder is replaced whole, and only once every library has passed. A source bundle is only
/// unpacked. Nothing that came in a bundle as C or as a binary is compiled or run.
Deployment deploy(const DeployRequest& request);

}  // namespace dojo::bundle
