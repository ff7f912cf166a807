// The commands. Each prints its result on standard output and throws what goes wrong.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/language/sequence.h"
#include "apps/language/settings.h"
#include "apps/scaling/design.h"
#include "apps/scaling/read/read.h"
#include "apps/scaling/study.h"
#include "apps/training/recipe.h"
#include "apps/transport/request.h"
#include "dojo/options.h"
#include "driver/build/gradient.h"
#include "driver/build/sparsify.h"
#include "driver/quantise/quantise.h"
#include "support/ownership.h"

namespace dojo::cli {

/// What most commands take. The rest of a command's flags are in a struct of its own.
struct Invocation {
  std::string command;
  /// Only `bench`, `learn` and `pack` take more than one, and some commands take none.
  std::vector<std::string> files;
  Options options;
  bool json = false;
  Force force;
  /// Whether --target was given.
  bool has_target = false;
  /// The path of each constant. main() reads them into `options`.
  std::map<std::string, std::string> constant_files;
  /// Of a language model. Its options are those above.
  language::Settings language;
};

/// A path or a number for each name.
using NamedValues = std::map<std::string, std::string>;

void check_command(const Invocation& invocation);
void show_command(const Invocation& invocation);
void grad_command(const Invocation& invocation, const GradientRequest& request);
struct TargetsFlags {
  bool measures = false;
};
void targets_command(const Invocation& invocation, const TargetsFlags& flags);

struct RunFlags {
  NamedValues inputs;
  NamedValues outputs;
};
void run_command(const Invocation& invocation, const RunFlags& flags);

struct BuildFlags {
  std::string directory;
  std::string schedule;
  bool writes_fortran = false;
};
void build_command(const Invocation& invocation, const BuildFlags& flags);

struct BenchFlags {
  std::string schedule;
  bool skip_plain_loops = false;
  /// Of a language model: time its layers, in place of its tokens.
  bool by_layer = false;
};
void bench_command(const Invocation& invocation, const BenchFlags& flags);

struct GenerateFlags {
  std::optional<std::string> prompt;
  /// A file of JSON Lines, and where those go with their texts.
  std::string prompts;
  std::string output;
  std::optional<std::string> system;
  bool is_raw = false;
  std::int64_t most_tokens = language::kUsualMostTokens;
  sampling::Settings sampling;
  std::vector<std::string> stops;
  std::string schema_file;
};
void generate_command(const Invocation& invocation, const GenerateFlags& flags);

void train_command(const Invocation& invocation, const training::Recipe& flags);

void transport_command(const Invocation& invocation, const transport::Request& flags);

struct TuneFlags {
  /// Empty if no library is to be written.
  std::string directory;
};
void tune_command(const Invocation& invocation, const TuneFlags& flags);

struct LearnFlags {
  std::string output;
};
void learn_command(const Invocation& invocation, const LearnFlags& flags);

struct PackFlags {
  std::string directory;
  std::string kind = "ir";
  NamedValues inputs;
};
void pack_command(const Invocation& invocation, const PackFlags& flags);

struct DeployFlags {
  std::string directory;
  bool is_dry_run = false;
  std::string cpuinfo;
};
void deploy_command(const Invocation& invocation, const DeployFlags& flags);

struct ScaleFlags {
  std::string command;
  std::vector<scaling::Variation> variations;
  std::vector<scaling::NamedPoint> predictions;
  std::string prior;
  scaling::Columns columns;
  /// 0 for the usual number.
  int repeats = 0;
  bool fits_law = false;
  std::string output;
};
void scale_command(const Invocation& invocation, const ScaleFlags& flags);

struct SparsifyFlags {
  PruningRequest pruning;
  NamedValues inputs;
  std::string output;
};
void sparsify_command(const Invocation& invocation, const SparsifyFlags& flags);

struct QuantizeFlags {
  quantise::Request request;
  std::string output;
  // These are for language models.
  std::vector<std::string> wider;
  std::optional<std::int64_t> most_bytes;
  std::string page;
  bool is_dry_run = false;
};
void quantize_command(const Invocation& invocation, const QuantizeFlags& flags);

struct GameFlags {
  /// Moves that are played first; empty if there are none.
  std::string schedule;
};
void moves_command(const Invocation& invocation, const GameFlags& flags);
void apply_command(const Invocation& invocation, const GameFlags& flags);
void play_command(const Invocation& invocation, const GameFlags& flags);

struct ExplainFlags {
  std::string schedule;
  std::string output;
};
void explain_command(const Invocation& invocation, const ExplainFlags& flags);

void store_list_command(const Invocation& invocation);
void store_export_command(const Invocation& invocation);
void store_import_command(const Invocation& invocation);
void store_clear_command(const Invocation& invocation);

struct PruneFlags {
  /// The most to keep.
  std::optional<std::int64_t> bytes;
};
void cache_size_command(const Invocation& invocation);
void cache_prune_command(const Invocation& invocation, const PruneFlags& flags);
void cache_clear_command(const Invocation& invocation);

/// What --json prints for a command that failed.
void print_error_json(const std::string& message);

}  // namespace dojo::cli
