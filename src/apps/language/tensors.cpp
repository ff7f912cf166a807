#include "apps/language/tensors.h"

#include <algorithm>
#include <set>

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

NamedTensor tensor_for(std::string weight, const Architecture& architecture,
                       const checkpoint::Checkpoint& checkpoint) {
  NamedTensor tensor{.layer = take_layer(weight)};
  tensor.is_vocabulary = weight == kHead || weight == architecture.embeddings;
  if (tensor.layer)
    weight = fmt::format("{}{}.{}", architecture.layer_prefix, *tensor.layer, weight);
  const std::vector<std::string> spellings = spellings_of(weight, architecture.prefix);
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
    if (weight == "epsilon" || weight == "frequencies") continue;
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
