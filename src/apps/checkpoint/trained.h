// A Hugging Face folder that also holds what its training needs to go on.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "apps/checkpoint/folder/safetensors.h"

namespace dojo::checkpoint {

struct Trained {
  /// The text of config.json, and of the files beside it.
  std::map<std::string, std::string> files;
  /// Each is asked for once, so only one copy exists at a time.
  std::map<std::string, std::function<Array()>> weights;
  Safetensors state;
};

/// The folder is replaced at once and whole. Files that are no part of a checkpoint stay.
void write_trained(const std::filesystem::path& folder, const Trained& trained, bool force);

/// Nothing if the folder has none.
std::optional<Safetensors> read_training_state(const std::filesystem::path& folder);

}  // namespace dojo::checkpoint
