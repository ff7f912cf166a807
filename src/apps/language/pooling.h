// From an encoder's vector for each token to one for the text, as sentence-transformers does.
#pragma once

#include <span>
#include <vector>

#include "apps/checkpoint/checkpoint.h"

namespace dojo::language {

class Pooling {
 public:
  /// A checkpoint that says nothing of it gets the mean. Fails on a module or a mode that is not
  /// supported.
  explicit Pooling(const checkpoint::Checkpoint& checkpoint);

  /// In tokens: where sentence-transformers would cut a text.
  std::int64_t longest_text() const { return longest_text_; }
  std::vector<float> pool(std::span<const float> vectors, std::size_t width) const;

 private:
  void read_mode(const std::string& text, const std::string& place);

  std::int64_t longest_text_ = INT64_MAX;
  bool takes_first_ = false;
  bool normalises_ = false;
};

}  // namespace dojo::language
