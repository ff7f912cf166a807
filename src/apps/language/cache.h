// The keys and values of earlier positions.
#pragma once

#include <vector>

#include "apps/language/architecture.h"
#include "dojo/tensor.h"

namespace dojo::language {

inline std::int64_t pages_for(std::int64_t length) {
  return (length + kCachePanel - 1) / kCachePanel;
}

/// Room for `slots` sequences of `length` tokens. It takes memory only as positions are written.
class Cache {
 public:
  Cache(const Architecture& architecture, Type type, std::int64_t slots, std::int64_t length);

  /// Each layer's keys, and then each layer's values.
  const std::vector<Tensor>& tensors() const { return tensors_; }
  /// What one token takes, in all the layers.
  std::int64_t bytes_per_token() const { return bytes_per_token_; }

 private:
  std::vector<Array> arrays_;
  std::vector<Tensor> tensors_;
  std::int64_t bytes_per_token_ = 0;
};

}  // namespace dojo::language
