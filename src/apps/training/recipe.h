#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dojo/options.h"

namespace dojo::training {

/// The flags of `dojo train`. A count of 0, like an absent value, stands for the usual one.
struct Recipe {
  std::string model;
  std::filesystem::path data;
  std::filesystem::path validation;
  std::filesystem::path folder;
  bool force = false;

  std::int64_t steps = 0;
  std::int64_t batch = 0;
  std::int64_t context = 0;
  bool is_in_order = false;

  std::string optimiser = "adamw";
  std::optional<double> rate;
  std::optional<std::int64_t> warmup_steps;
  std::optional<std::int64_t> decay_steps;
  double weight_decay = 0;
  /// The largest norm of a gradient. 0 allows any.
  double clip = 1;

  std::int64_t validate_every = 0;
  std::int64_t validation_tokens = 0;
  std::optional<double> stop_at;
  std::int64_t save_every = 0;

  /// What the layers' products are rounded to, if anything.
  int bits = 0;
  double sparsity = 0;
  std::int64_t block_rows = 32;
  std::int64_t block_columns = 32;
  /// Globs for the matrices to prune.
  std::vector<std::string> pruned;
  /// A model, or `none`.
  std::string teacher;

  std::optional<std::int64_t> memory;
  Options options;
};

}  // namespace dojo::training
