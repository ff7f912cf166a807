// The documents that --json prints. Those of training and quantising are in training_json.cpp.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "apps/language/quantise.h"
#include "apps/language/speed.h"
#include "apps/scaling/law.h"
#include "apps/training/train.h"
#include "cli/commands.h"
#include "driver/bench/bench.h"
#include "driver/bench/model_bench.h"
#include "driver/build/cache_limit.h"
#include "driver/build/gradient.h"
#include "driver/build/sparsify.h"
#include "driver/build/targets.h"
#include "driver/bundle/deploy.h"
#include "driver/bundle/pack.h"
#include "driver/cluster/lead.h"
#include "driver/quantise/quantise.h"
#include "driver/tune/learning.h"
#include "driver/tune/tune.h"
#include "support/json.h"
#include "tune/store/archive.h"

namespace dojo::cli {

/// With the version of the format before its fields.
void print_document(const Json& fields);

/// What `dojo bench` finds of a language model.
struct LanguageBenchmark {
  std::string name;
  int threads = 1;
  std::size_t weight_bytes = 0;
  std::vector<language::Speed> speeds;
  /// Bytes a second, for as many as the weights; and operations a second, in f32.
  double bandwidth = 0;
  double peak = 0;
};
void print_language_bench_json(const LanguageBenchmark& benchmark);
void print_training_json(const training::Outcome& outcome, const std::string& folder);
/// With the losses that they predict at those sizes.
void print_laws_json(const std::vector<scaling::LossLaw>& laws, const std::vector<double>& sizes);
void print_quantised_checkpoint_json(const language::Quantised& report, const std::string& folder);

/// What `dojo generate` made of one prompt. The times are from the prompt's start.
struct Generated {
  language::Output output;
  std::size_t prompt_tokens = 0;
  double first_token_seconds = 0;
  double seconds = 0;
};
void print_generation_json(const Generated& generated);
void print_generated_file_json(const std::string& file,
                               const std::vector<language::Output>& outputs);

/// One row of `dojo bench`.
struct BenchedKernel {
  Build built;
  /// The fixed ones too.
  Sizes sizes;
  Benchmark benchmark;
};

void print_check_json(const std::string& file, const std::vector<Program>& kernels);
void print_run_json(const Build& built, const Arguments& arguments,
                    const std::map<std::string, std::string>& files);
void print_build_json(const Build& built, const std::vector<std::filesystem::path>& files);
void print_bench_json(const std::vector<BenchedKernel>& kernels);
void print_model_bench_json(const Build& built, const ModelBenchmark& benchmark);
void print_explain_json(const Build& built, const std::filesystem::path& page);
void print_pack_json(const bundle::Packed& packed, const PackFlags& flags);
void print_deployment_json(const bundle::Deployment& deployment);
/// A search alone has no ranks.
void print_tune_json(const cluster::JointTuning& joint, const SearchOptions& options,
                     const std::vector<std::filesystem::path>& files);
void print_study_json(const scaling::Study& study);
void print_learning_json(const Learning& learning);
void print_model_json(const std::string& name, const std::string& text);
void print_gradient_json(const Gradient& gradient);
void print_quantisation_json(const quantise::Report& report, const std::string& file);
void print_pruning_json(const Pruning& pruning, const std::optional<Comparison>& comparison);
void print_moves_json(const Program& program, const std::vector<Move>& moves);
void print_position_json(const Optimised& position);
void print_play_json(const Optimised& position, std::optional<double> seconds);
void print_script_json(const std::string& script);
void print_targets_json(const std::vector<TargetStatus>& statuses);
void print_store_list_json(const std::vector<store::Summary>& summaries,
                           const std::vector<std::string>& warnings);
void print_store_tally_json(const store::Tally& tally, const std::vector<std::string>& warnings);
void print_cache_json(const std::filesystem::path& root, std::int64_t limit,
                      const CacheSurvey& survey);

}  // namespace dojo::cli
