// The commands. Each prints its result on standard output and throws what goes wrong.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/scaling/design.h"
#include "apps/scaling/read/read.h"
#include "apps/scaling/study.h"
#include "dojo/options.h"
#include "driver/build/gradient.h"
#include "driver/build/sparsify.h"
#include "support/ownership.h"

namespace dojo::cli {

struct ScaleFlags {
  std::string command;
  std::vector<scaling::Variation> variations;
  std::vector<scaling::NamedPoint> predictions;
  std::string prior;
  scaling::Columns columns;
  /// 0 for the usual number.
  int repeats = 0;
};

/// A parsed command line.
struct Invocation {
  /// Only `bench`, `learn` and `pack` take more than one, and some commands take none.
  std::vector<std::string> files;
  Options options;
  bool json = false;
  Force force;
  /// Whether --target was given.
  bool has_target = false;
  /// Of `run` and `sparsify`: a path or a number for each name, and a path for each name.
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
  /// The path of each constant. main() reads them into `options`.
  std::map<std::string, std::string> constant_files;
  /// The folder that `build`, `tune`, `pack` or `deploy` writes.
  std::string directory;
  /// The path of a schedule to use, or to start from; empty if there is none.
  std::string schedule;
  /// The one file that `explain`, `learn`, `scale` or `sparsify` writes.
  std::string output;
  /// Of `build`.
  bool writes_fortran = false;
  /// Of `pack`.
  std::string kind = "ir";
  /// Of `deploy`.
  bool is_dry_run = false;
  std::string cpuinfo;
  /// Of `bench`.
  bool skip_plain_loops = false;
  /// Of `grad`.
  GradientRequest gradient;
  /// Of `sparsify`.
  PruningRequest pruning;
  ScaleFlags scale;
  /// Of `cache prune`: the most to keep.
  std::optional<std::int64_t> cache_bytes;
};

void check_command(const Invocation& invocation);
void run_command(const Invocation& invocation);
void build_command(const Invocation& invocation);
void bench_command(const Invocation& invocation);
void tune_command(const Invocation& invocation);
void tune_among_ranks_command(const Invocation& invocation);
void pack_command(const Invocation& invocation);
void deploy_command(const Invocation& invocation);
void scale_command(const Invocation& invocation);
void learn_command(const Invocation& invocation);
void show_command(const Invocation& invocation);
void grad_command(const Invocation& invocation);
void sparsify_command(const Invocation& invocation);
void moves_command(const Invocation& invocation);
void apply_command(const Invocation& invocation);
void play_command(const Invocation& invocation);
void explain_command(const Invocation& invocation);
void targets_command(const Invocation& invocation);
void store_list_command(const Invocation& invocation);
void store_export_command(const Invocation& invocation);
void store_import_command(const Invocation& invocation);
void store_clear_command(const Invocation& invocation);
void cache_size_command(const Invocation& invocation);
void cache_prune_command(const Invocation& invocation);
void cache_clear_command(const Invocation& invocation);

/// What --json prints for a command that failed.
void print_error_json(const std::string& message);

}  // namespace dojo::cli
