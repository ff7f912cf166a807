// `dojo quantize`, for a checkpoint.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "apps/checkpoint/checkpoint.h"
#include "apps/language/settings.h"

namespace dojo::language {

struct QuantiseRequest {
  /// It must have a type for the weights.
  Settings settings;
  /// A file of text. Without one, each weight goes to its nearest code.
  std::filesystem::path calibration;
  /// Globs for the names of tensors that are to stay as they are.
  std::vector<std::string> kept;
  std::filesystem::path folder;
  bool force = false;
  /// Hears of each step, for the user.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

struct Quantised {
  std::size_t matrices = 0;
  std::size_t calibration_tokens = 0;
  /// Of those matrices.
  std::size_t bytes_before = 0;
  std::size_t bytes_after = 0;
};

Quantised quantise(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request);

}  // namespace dojo::language
