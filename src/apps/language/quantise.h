// `dojo quantize`, for a checkpoint.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "apps/checkpoint/checkpoint.h"
#include "apps/language/error_report.h"
#include "apps/language/settings.h"

namespace dojo::language {

struct QuantiseRequest {
  /// It must have a type for the weights.
  Settings settings;
  /// A file of text. Without one, each weight goes to its nearest code.
  std::filesystem::path calibration;
  /// Globs for the names of tensors that are to stay as they are.
  std::vector<std::string> kept;
  /// And for those that are to have 8 bits in place of 4, or stay as they are in place of 8.
  std::vector<std::string> wider;
  /// What the file of weights may take. The matrices that hurt most are widened to fill it.
  std::optional<std::int64_t> most_bytes;
  /// Unless this is 0, the report is of a simulation: each row of the layers' matrices, and of
  /// their inputs with so many bits, is scaled by its largest magnitude and rounded.
  int input_bits = 0;
  /// If it is empty, nothing is written.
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
  /// The names of those that were widened.
  std::vector<std::string> wider;
  /// It takes a calibration text.
  std::optional<ErrorReport> errors;
};

Quantised quantise(const checkpoint::Checkpoint& checkpoint, const QuantiseRequest& request);

}  // namespace dojo::language
