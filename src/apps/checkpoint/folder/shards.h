// A folder's weights: one safetensors file, or several and an index.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "support/array.h"

namespace dojo::checkpoint {

inline constexpr const char* kWeightsFile = "model.safetensors";
inline constexpr const char* kIndexFile = "model.safetensors.index.json";

struct StoredTensor {
  Array array;
  std::filesystem::path file;
};
using StoredTensors = std::map<std::string, StoredTensor>;

struct Weights {
  StoredTensors tensors;
  /// The file_stamp() of each file.
  std::string stamps;
};

/// For each shard, the tensors that the index puts in it.
std::map<std::string, std::set<std::string>> read_index(const std::filesystem::path& path);

Weights map_weights(const std::filesystem::path& folder);

}  // namespace dojo::checkpoint
