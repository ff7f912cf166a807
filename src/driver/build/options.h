// The public Options, split by job. They are resolved once, where they enter the driver.
#pragma once

#include "core/ir/index.h"
#include "core/target/target.h"
#include "dojo/options.h"
#include "dojo/stored_weight.h"

namespace dojo {

/// What matrix products may round their operands to. `Full` rounds only what the model itself
/// allows, and `Exact` not even that, so that results are alike on all targets.
enum class Precision : std::uint8_t { Exact, Full, Tf32, Bf16 };

/// What is to be computed.
struct SourceOptions {
  std::string kernel;
  Sizes sizes;
  Sizes typical;
  bool strict = false;
  std::map<std::string, Tensor> constants;
  std::map<std::string, std::vector<std::string>> shapes;
  std::map<std::string, std::string> inout;
  Precision precision = Precision::Full;
  std::map<std::string, StoredWeight> stored_weights;
  bool is_for_gradient = false;
};

/// The targets of one library, with their threads and runner.
struct Targets {
  /// The widest first.
  std::vector<Target> variants;
  /// As the user wrote them.
  std::string list;

  const Target& picked() const;
};

/// The first that can run, or else the last.
std::size_t picked_variant(const std::vector<Target>& variants);

struct BuildOptions : SourceOptions {
  Targets targets;
  std::string name;
  std::uint64_t seed = 0;
  bool embed_weights = false;
  bool unchecked = false;
  std::string extra_header;
  std::string extra_source;

  /// The same for one of the targets.
  BuildOptions for_target(const Target& target) const;
};

struct SearchOptions {
  double budget = 0;
  std::string method = Options().search;
  std::string start = Options().start;
  int measurements = 0;
  std::string endpoint;
  std::string chat_model;
  std::string policy;
};

SourceOptions source_options(const Options& options);
/// These two read any target file, and fail on a target that does not exist.
Targets targets_of(const Options& options);
BuildOptions build_options(const Options& options);
SearchOptions search_options(const Options& options);

}  // namespace dojo
