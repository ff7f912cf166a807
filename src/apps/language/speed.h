// How fast a language model reads a prompt and decodes.
#pragma once

#include <optional>

#include "apps/language/network.h"

namespace dojo::language {

/// One way to call the model.
struct Workload {
  std::string name;
  /// In each call, so many sequences get so many tokens each.
  std::int64_t sequences = 1;
  std::int64_t tokens = 1;
  /// How many tokens each has before that.
  std::int64_t depth = 0;
};

struct Speed {
  Workload workload;
  /// In each round, and their median.
  std::vector<double> rounds;
  double tokens_per_second = 0;
  /// What a call must read of the weights and the cache, and its multiplications and additions.
  double bytes_per_token = 0;
  double operations_per_token = 0;
};

/// A prompt of 512 tokens; and decoding at the start, after 2,048 tokens, and of 8 sequences at
/// once. A short context cuts them short. The rounds of the workloads take turns.
std::vector<Speed> measure_speeds(const Network& network, int rounds);

}  // namespace dojo::language
