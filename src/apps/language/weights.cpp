#include "apps/language/weights.h"

#include <cstring>
#include <mutex>
#include <utility>

#include "apps/language/rotation.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::language {
namespace {

StoredWeight::Arrays arrays_of(const checkpoint::GroupedMatrix& matrix) {
  return {spilled(matrix.codes).storage(), spilled(matrix.scales).storage(),
          matrix.offsets ? spilled(*matrix.offsets).storage() : nullptr};
}

StoredWeight from_settings(const std::vector<float>& values,
                           const std::vector<std::int64_t>& shape) {
  const Array array(Type::F32, shape);
  std::memcpy(array.data(), values.data(), array.bytes());
  return {.shape = shape,
          .identity = bracketed(shape) + content_hash(array.view()),
          .read = [array] { return StoredWeight::Arrays{array.storage()}; }};
}

StoredWeight as_stored(const NamedTensor& tensor, const checkpoint::Checkpoint& checkpoint) {
  const checkpoint::TensorInfo& info = tensor.info;
  const auto read = [checkpoint, name = tensor.name, is_grouped = info.is_grouped] {
    return is_grouped ? arrays_of(checkpoint.grouped(name))
                      : StoredWeight::Arrays{checkpoint.values(name).storage()};
  };
  return {.type = info.type,
          .shape = info.shape,
          .is_transposed = tensor.is_transposed,
          .group = info.group,
          .scale_type = info.scale_type,
          .has_offsets = info.has_offsets,
          .may_round_operand = true,
          .description = fmt::format("{}: the tensor {}", info.file.string(), tensor.name),
          .identity = checkpoint.fingerprint() + tensor.name,
          .read = read};
}

StoredWeight rounded(const NamedTensor& tensor, const checkpoint::Checkpoint& checkpoint,
                     GroupFormat format) {
  StoredWeight weight = as_stored(tensor, checkpoint);
  if (std::exchange(weight.is_transposed, false)) std::swap(weight.shape[0], weight.shape[1]);
  weight.type = format.type;
  weight.group = format.group;
  weight.scale_type = Type::F16;
  weight.has_offsets = false;
  weight.read = [tensor, checkpoint, format] {
    const auto to_nearest = [&](const MatrixRows& rows) {
      return round_to_nearest(rows, format, {});
    };
    return arrays_of(round_tensor(checkpoint, tensor, to_nearest));
  };
  return weight;
}

StoredWeight as_trained(const NamedTensor& tensor, const checkpoint::Checkpoint& checkpoint,
                        int bits) {
  require_rotatable(tensor);
  StoredWeight weight =
      rounded(tensor, checkpoint, {bits == 4 ? Type::I4 : Type::I8, columns_of(tensor)});
  weight.scale_type = Type::F32;
  weight.has_offsets = true;
  weight.read = [tensor, checkpoint, bits] {
    const auto find_codes = [&](const MatrixRows& rows) { return rotated_codes(rows, bits); };
    return arrays_of(round_tensor(checkpoint, tensor, find_codes));
  };
  return weight;
}

void announce_first_read(std::map<std::string, StoredWeight>& weights,
                         const std::function<void()>& announce) {
  const auto once = std::make_shared<std::once_flag>();
  for (auto& [name, weight] : weights) {
    weight.read = [once, announce, read = weight.read] {
      std::call_once(*once, announce);
      return read();
    };
  }
}

}  // namespace

std::map<std::string, StoredWeight> weights_for(const NamedTensors& tensors,
                                                const Architecture& architecture,
                                                const checkpoint::Checkpoint& checkpoint,
                                                const Settings& settings) {
  std::map<std::string, StoredWeight> weights;
  for (const auto& [name, tensor] : tensors) {
    const std::optional<GroupFormat> format = rounding_of(tensor, settings);
    weights[name] = format ? rounded(tensor, checkpoint, *format) : as_stored(tensor, checkpoint);
    if (architecture.trained_bits > 0 && is_rotated(tensor))
      weights[name] = as_trained(tensor, checkpoint, architecture.trained_bits);
  }
  weights["epsilon"] = from_settings({architecture.epsilon}, {});
  const std::vector<float>& frequencies = architecture.frequencies;
  if (!frequencies.empty())
    weights["frequencies"] = from_settings(frequencies, {std::ssize(frequencies)});
  if (settings.on_first_read) announce_first_read(weights, settings.on_first_read);
  return weights;
}

}  // namespace dojo::language
