// Which of a checkpoint's tensors stands for each weight of an architecture.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/language/architecture.h"
#include "apps/language/rounding.h"
#include "apps/language/settings.h"

namespace dojo::language {

struct NamedTensor {
  /// In the checkpoint.
  std::string name;
  checkpoint::TensorInfo info;
  /// It is stored as the transpose of the weight.
  bool is_transposed = false;
  /// Nothing for a weight outside the layers.
  std::optional<std::int64_t> layer;
  /// It holds a vector for each token, to be looked up or to give the logits.
  bool is_vocabulary = false;
};

/// By the names of the weights.
using NamedTensors = std::map<std::string, NamedTensor>;

/// Fails if one is missing, or if the checkpoint has a tensor that the
/// architecture should not leave out.
NamedTensors tensors_for(const std::vector<std::string>& weights, const Architecture& architecture,
                         const checkpoint::Checkpoint& checkpoint);

/// As `transformers` would name and shape them in a new model, with no file behind them.
NamedTensors usual_tensors(const Architecture& architecture);
/// The same as the checkpoint holds them. Fails too on one of the wrong shape.
NamedTensors tensors_in(const checkpoint::Checkpoint& checkpoint, const Architecture& architecture);

/// In f32, and as the architecture takes it. It may be part of a mapped file.
Array weight_values(const checkpoint::Checkpoint& checkpoint, const NamedTensor& tensor);

/// Whether a glob matches the name, or is that of its module.
bool names_tensor(const std::string& glob, const std::string& name);

inline Tensor tensor_of(const Array& array) { return {array.type(), array.data(), array.shape()}; }

inline std::int64_t columns_of(const NamedTensor& matrix) {
  return matrix.info.shape[matrix.is_transposed ? 0 : 1];
}

/// What the settings have it rounded to. Nothing if it stays as it is.
std::optional<GroupFormat> rounding_of(const NamedTensor& tensor, const Settings& settings);

/// Reads the matrix for `round`, and puts its name on any error.
checkpoint::GroupedMatrix round_tensor(
    const checkpoint::Checkpoint& checkpoint, const NamedTensor& tensor,
    const std::function<checkpoint::GroupedMatrix(const MatrixRows&)>& round);

}  // namespace dojo::language
