// Which of the texts under architectures/ a checkpoint needs, and with what sizes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "apps/checkpoint/checkpoint.h"

namespace dojo::language {

/// The positions of a page of keys, and the features of a run of values: see layers.dojo.
inline constexpr std::int64_t kCachePanel = 32;

struct Architecture {
  /// With the kernels that it calls.
  std::string text;
  std::map<std::string, std::int64_t> sizes;
  /// The weights that come from the settings.
  float epsilon = 0;
  std::vector<float> frequencies;

  /// What a tensor's name may start with, and what stands before the number of its layer.
  std::string prefix;
  std::string layer_prefix;
  /// The weight that holds a vector for each token.
  std::string embeddings;
  bool ties_embeddings = false;
  /// The layers' matrices have their inputs first.
  bool has_transposed_layers = false;

  /// It has no cache, and gives vectors in place of logits.
  bool is_encoder = false;
  std::int64_t context = 0;
  std::int64_t width = 0;
  std::int64_t head_size = 0;
  /// Unless it is 0, the layers' matrices were trained for so many bits: see rotation.h.
  int trained_bits = 0;

  std::int64_t layers() const { return sizes.at("LAYERS"); }
  std::int64_t vocabulary() const { return sizes.at("VOCABULARY"); }
  std::int64_t cache_heads() const { return sizes.at("HEADS"); }
};

/// Fails, by name, on each setting that would change the result and is not supported.
Architecture architecture_of(const checkpoint::Checkpoint& checkpoint);

}  // namespace dojo::language
