#include "apps/language/tensors.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "apps/checkpoint/grouped.h"
#include "apps/language/outlines.h"
#include "dojo/model.h"
#include "support/error.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::language {
namespace {

constexpr std::string_view kHead = "lm_head";

/// A weight such as `mlp.up_proj_3` is the fourth of its list. The texts have no other name of that
/// form, but for GPT-2's `ln_1` and `ln_2`, which are themselves lists.
std::optional<std::int64_t> take_layer(std::string& weight) {
  const std::size_t mark = weight.find_last_not_of("0123456789");
  if (mark + 1 == weight.size() || weight[mark] != '_') return std::nullopt;
  const std::int64_t layer = std::stoll(weight.substr(mark + 1));
  weight.resize(mark);
  return layer;
}

/// The usual one comes first. A checkpoint without a head has no prefix, and early BERTs had other
/// names for a norm's weights.
std::vector<std::string> spellings_of(const std::string& path, const std::string& prefix) {
  const bool is_bias = path.ends_with(".bias");
  const std::string module = is_bias ? path.substr(0, path.rfind('.')) : path;
  std::vector<std::string> spellings;
  for (const char* end : {is_bias ? ".bias" : ".weight", is_bias ? ".beta" : ".gamma"}) {
    if (module != kHead) spellings.push_back(prefix + module + end);
    spellings.push_back(module + end);
  }
  return spellings;
}

/// Masks and tables that `transformers` computes again, and the heads that an encoder was trained
/// with.
bool may_be_left_out(const std::string& name, const Architecture& architecture) {
  for (const char* end : {".attn.bias", ".attn.masked_bias", ".inv_freq", "position_ids"}) {
    if (name.ends_with(end)) return true;
  }
  if (name.starts_with(kHead) && name.ends_with(".weight")) return true;
  const bool is_of_layers = name.find(architecture.layer_prefix) != std::string::npos;
  return name == "rope_freqs.weight" || (architecture.is_encoder && !is_of_layers);
}

/// Without its shape. `spellings` gets the names that it may have.
NamedTensor role_of(std::string weight, const Architecture& architecture,
                    std::vector<std::string>& spellings) {
  NamedTensor tensor{.layer = take_layer(weight)};
  tensor.is_vocabulary = weight == kHead || weight == architecture.embeddings;
  if (tensor.layer)
    weight = fmt::format("{}{}.{}", architecture.layer_prefix, *tensor.layer, weight);
  spellings = spellings_of(weight, architecture.prefix);
  tensor.name = spellings.front();
  return tensor;
}

bool comes_from_settings(const std::string& weight) {
  return weight == "epsilon" || weight == "frequencies";
}

std::vector<std::int64_t> declared_shape(const NamedTensor& tensor) {
  std::vector<std::int64_t> shape = tensor.info.shape;
  if (tensor.is_transposed) std::ranges::reverse(shape);
  return shape;
}

NamedTensor tensor_for(const std::string& weight, const Architecture& architecture,
                       const checkpoint::Checkpoint& checkpoint) {
  std::vector<std::string> spellings;
  NamedTensor tensor = role_of(weight, architecture, spellings);
  const auto found = std::ranges::find_if(
      spellings, [&](const std::string& name) { return checkpoint.tensors().contains(name); });
  if (found == spellings.end())
    fail("{} has no tensor {}, which its config.json calls for", checkpoint.name(),
         spellings.front());
  tensor.name = *found;
  tensor.info = checkpoint.tensors().at(tensor.name);
  tensor.is_transposed = architecture.has_transposed_layers && tensor.layer &&
                         tensor.info.shape.size() == 2 && !tensor.info.is_transposed;
  return tensor;
}

/// As in `transformers`, a stored head that differs from the embeddings prevails over the setting.
bool is_head_tied(const Architecture& architecture, const checkpoint::Checkpoint& checkpoint) {
  if (!architecture.ties_embeddings) return false;
  const auto head = checkpoint.tensors().find(fmt::format("{}.weight", kHead));
  if (head == checkpoint.tensors().end()) return true;
  const NamedTensor embeddings = tensor_for(architecture.embeddings, architecture, checkpoint);
  return !head->second.is_grouped && head->second.format == embeddings.info.format &&
         piecewise_hash(checkpoint.values(head->first)) ==
             piecewise_hash(checkpoint.values(embeddings.name));
}

}  // namespace

NamedTensors tensors_for(const std::vector<std::string>& weights, const Architecture& architecture,
                         const checkpoint::Checkpoint& checkpoint) {
  NamedTensors tensors;
  std::set<std::string> used;
  for (const std::string& weight : weights) {
    if (comes_from_settings(weight)) continue;
    const bool is_tied = weight == kHead && is_head_tied(architecture, checkpoint);
    tensors[weight] =
        tensor_for(is_tied ? architecture.embeddings : weight, architecture, checkpoint);
    used.insert(tensors[weight].name);
  }
  for (const auto& [name, info] : checkpoint.tensors()) {
    if (!used.contains(name) && !may_be_left_out(name, architecture))
      fail("{}: the architecture in its config.json has no place for the tensor {}",
           info.file.string(), in_quotes(name));
  }
  return tensors;
}

NamedTensors usual_tensors(const Architecture& architecture) {
  const Outline outline =
      Model::from_text(architecture.text, {.sizes = architecture.sizes}).outline();
  NamedTensors tensors;
  for (const auto& [weight, role] : outline.parameters) {
    if (role != Outline::Role::Weight || comes_from_settings(weight.name)) continue;
    const bool is_tied = weight.name == kHead && architecture.ties_embeddings;
    std::vector<std::string> spellings;
    NamedTensor& tensor = tensors[weight.name] =
        role_of(is_tied ? architecture.embeddings : weight.name, architecture, spellings);
    tensor.info.shape = fixed_shape_of(weight);
    tensor.is_transposed =
        architecture.has_transposed_layers && tensor.layer && weight.shape.size() == 2;
    if (tensor.is_transposed) std::ranges::reverse(tensor.info.shape);
  }
  return tensors;
}

NamedTensors tensors_in(const checkpoint::Checkpoint& checkpoint,
                        const Architecture& architecture) {
  const NamedTensors usual = usual_tensors(architecture);
  std::vector<std::string> weights;
  for (const auto& [weight, tensor] : usual) {
    weights.push_back(weight);
  }
  NamedTensors tensors = tensors_for(weights, architecture, checkpoint);
  for (const auto& [weight, tensor] : tensors) {
    if (declared_shape(tensor) != declared_shape(usual.at(weight)))
      fail("{}: the tensor {} has the shape {}, and should have {}", tensor.info.file.string(),
           tensor.name, bracketed(tensor.info.shape), bracketed(usual.at(weight).info.shape));
    if (!tensor.info.is_grouped && !is_float(tensor.info.type))
      fail("{}: the tensor {} is {}, and should be f32, f16 or bf16", tensor.info.file.string(),
           tensor.name, tensor.info.format);
  }
  return tensors;
}

Array weight_values(const checkpoint::Checkpoint& checkpoint, const NamedTensor& tensor) {
  const Array values = checkpoint::widened(checkpoint.values(tensor.name));
  return tensor.is_transposed ? checkpoint::transposed(values) : values;
}

bool names_tensor(const std::string& glob, const std::string& name) {
  return ::fnmatch(glob.c_str(), name.c_str(), 0) == 0 || name == glob + ".weight";
}

std::optional<GroupFormat> rounding_of(const NamedTensor& tensor, const Settings& settings) {
  constexpr std::int64_t kGroupOfBytes = 64;
  constexpr std::int64_t kGroupOfNibbles = 32;
  constexpr std::int64_t kLeastGroup = 8;
  const checkpoint::TensorInfo& info = tensor.info;
  if (!settings.weights || info.shape.size() != 2 || (!tensor.layer && !tensor.is_vocabulary))
    return std::nullopt;
  // The logits suffer most from rounding, so the vocabulary keeps 8 bits.
  const Type type = tensor.is_vocabulary ? Type::I8 : *settings.weights;
  if (bit_size(info.type) <= bit_size(type)) return std::nullopt;
  const std::int64_t usual = type == Type::I4 ? kGroupOfNibbles : kGroupOfBytes;
  const std::int64_t columns = columns_of(tensor);
  std::int64_t group = settings.group > 0 && type == settings.weights ? settings.group : usual;
  while (group > 0 && columns % group != 0) {
    group -= kLeastGroup;
  }
  return group > 0 ? std::optional(GroupFormat{type, group}) : std::nullopt;
}

checkpoint::GroupedMatrix round_tensor(
    const checkpoint::Checkpoint& checkpoint, const NamedTensor& tensor,
    const std::function<checkpoint::GroupedMatrix(const MatrixRows&)>& round) {
  const Array values = checkpoint.values(tensor.name);
  try {
    checkpoint::GroupedMatrix rounded = round(MatrixRows(values, tensor.is_transposed));
    drop_pages(values);
    return rounded;
  } catch (const Error& error) {
    fail("the tensor {}: {}", tensor.name, error.what());
  }
}

}  // namespace dojo::language
