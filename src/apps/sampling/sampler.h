// Chooses the next token from a model's logits.
#pragma once

#include <cstdint>
#include <random>
#include <span>

#include "apps/sampling/distribution.h"
#include "apps/sampling/token.h"

namespace dojo::sampling {

class Constraint;

/// Applied as transformers does: the constraint, the temperature, top-k, then top-p.
struct Settings {
  /// 0 takes the largest logit, and the first of equals.
  double temperature = 0;
  /// Keeps the fewest of the likeliest tokens that have this much probability, and at least one.
  double top_p = 1;
  /// Keeps this many of the likeliest tokens, and any that tie with the last. 0 keeps all.
  int top_k = 0;
  std::uint64_t seed = 0;
};

class Sampler {
 public:
  explicit Sampler(const Settings& settings);

  /// Chooses among the tokens that the constraint allows, and advances it.
  Token choose(std::span<const float> logits, Constraint* constraint = nullptr);

 private:
  Token choose_allowed(const Constraint& constraint);
  Token choose_among_remaining();
  double next_fraction();

  Settings settings_;
  /// The standard fixes what this engine gives, but not what its distributions make of that.
  std::mt19937_64 random_;
  Distribution distribution_;
};

}  // namespace dojo::sampling
