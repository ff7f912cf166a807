#include "apps/checkpoint/gguf/gguf.h"

#include <cstring>

#include "apps/checkpoint/folder/folder.h"
#include "apps/checkpoint/gguf/config.h"
#include "apps/checkpoint/gguf/names.h"
#include "apps/checkpoint/gguf/side_files.h"
#include "apps/checkpoint/input.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {
namespace {

/// Rope turns pairs of a head's rows. In a llama GGUF file the two are neighbours, and in
/// `transformers` they are half a head apart.
Array with_pairs_apart(const Tensor& tensor, std::int64_t head_size) {
  Array moved(Type::U8, tensor.bytes.shape());
  const std::int64_t rows = tensor.shape[0];
  const std::int64_t row_bytes = tensor.bytes.count() / rows;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t in_head = row % head_size;
    const std::int64_t place = (row - in_head) + (in_head % 2 * (head_size / 2)) + (in_head / 2);
    std::memcpy(moved.data() + (place * row_bytes), tensor.bytes.data() + (row * row_bytes),
                row_bytes);
  }
  drop_pages(tensor.bytes);
  return moved;
}

/// The size of a head if the tensor's rows are interleaved, or else 0.
std::int64_t interleaved_head_size(const std::string& name, const Tensor& tensor,
                                   const Json& config) {
  const bool is_llama = config.at("model_type") == "llama" || config.at("model_type") == "mistral";
  const bool is_rotated =
      name.find(".attn_q.") != std::string::npos || name.find(".attn_k.") != std::string::npos;
  if (!is_llama || !is_rotated) return 0;
  const auto head_size = config.at("head_dim").get<std::int64_t>();
  if (head_size % 2 != 0 || tensor.shape[0] % head_size != 0) {
    fail("its {} rows are not pairs in heads of {}", tensor.shape[0], head_size);
  }
  return head_size;
}

Loader make_loader(const Tensor& tensor, std::int64_t head_size) {
  const auto bytes = [=] {
    return head_size == 0 ? tensor.bytes : with_pairs_apart(tensor, head_size);
  };
  if (tensor.format->group == 0) {
    return ValuesLoader(
        [=] { return aligned(bytes().part(0, tensor.format->type, tensor.shape)); });
  }
  if (tensor.shape.size() != 2) fail("it is {}, but not a matrix", tensor.format->name);
  return GroupedLoader([=] {
    GroupedMatrix matrix = unpack(*tensor.format, bytes(), tensor.shape);
    drop_pages(tensor.bytes);
    return matrix;
  });
}

void add_tensor(const std::string& name, Tensor tensor, const std::string& architecture,
                const Json& config, Contents& contents) {
  const std::string translated = hugging_face_name(architecture, name);
  // ggml drops the axis of a table with one row.
  if (name == "token_types.weight" && tensor.shape.size() == 1) tensor.shape = {1, tensor.shape[0]};
  const Format& format = *tensor.format;
  contents.loaders[translated] = make_loader(tensor, interleaved_head_size(name, tensor, config));
  contents.tensors[translated] = {.shape = tensor.shape,
                                  .format = std::string(format.name),
                                  .is_grouped = format.group != 0,
                                  .is_transposed = is_conv1d_weight(architecture, translated),
                                  .type = format.type,
                                  .group = format.group,
                                  .scale_type = format.scale_type,
                                  .has_offsets = format.has_offsets,
                                  .file = contents.path};
}

Contents translate(const std::filesystem::path& path, const Array& bytes) {
  const Container container = parse_container(bytes);
  const std::string architecture = architecture_of(container.metadata);
  const Json config = translate_config(container);
  Contents contents{.name = path.stem(), .path = path, .config = json_text(config, 2)};
  for (const auto& tensor : container.tensors) {
    within("the tensor " + in_quotes(tensor.first),
           [&] { add_tensor(tensor.first, tensor.second, architecture, config, contents); });
  }
  contents.side_file = [files = std::make_shared<const SideFiles>(container),
                        path](const std::string& name) {
    return within(path, [&] { return files->make(name); });
  };
  return contents;
}

}  // namespace

Contents read_gguf(const std::filesystem::path& path, const Array& bytes) {
  return within(path, [&] { return translate(path, bytes); });
}

}  // namespace dojo::checkpoint::gguf
