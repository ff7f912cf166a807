// The arithmetic of sampling. Each operation is at most a few vector passes over the logits.
#pragma once

#include <span>
#include <vector>

#include "apps/sampling/token.h"

namespace dojo::sampling {

/// Logits, and the weights that they give. Both are kept in blocks of a mask's word.
class Distribution {
 public:
  /// Fails if one is NaN.
  void assign(std::span<const float> logits);
  /// If every token of the mask has a logit of -infinity, they become equally likely.
  void restrict_to(const TokenMask& mask);
  /// Whether every logit is -infinity.
  bool is_empty() const;
  /// The first of equals.
  Token likeliest() const;

  /// Gives each token a weight in proportion to its probability. What follows needs those.
  void weigh(double temperature, int top_k);
  double total_weight() const { return total_weight_; }
  /// The token at this fraction of the total weight.
  Token draw(double fraction) const;
  /// Takes the weight from this token and all less likely. Of equals, the first is the likelier.
  void keep_likelier_than(Token token);

 private:
  void find_largest();
  void keep_only_infinite();
  std::vector<float> logits_above(float floor) const;
  float kth_largest(std::size_t rank) const;

  std::vector<float> logits_;
  std::vector<float> largest_of_block_;
  float largest_ = 0;
  std::vector<float> weights_;
  std::vector<float> weight_of_block_;
  double total_weight_ = 0;
};

}  // namespace dojo::sampling
