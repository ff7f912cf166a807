#include "apps/training/weights.h"

#include <cmath>
#include <random>

#include "apps/language/config.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/mapping.h"

namespace dojo::training {
namespace {

constexpr const char* kOwnHead = "lm_head";

Array drawn_weight(const language::NamedTensor& tensor, double deviation, std::mt19937_64& random) {
  std::vector<std::int64_t> shape = tensor.info.shape;
  if (tensor.is_transposed) std::swap(shape[0], shape[1]);
  const Array array(Type::F32, shape);
  const std::span values(reinterpret_cast<float*>(array.data()), array.count());
  if (shape.size() == 1) {
    std::ranges::fill(values, tensor.name.ends_with(".bias") ? 0 : 1);
  } else {
    std::normal_distribution<float> normal(0, static_cast<float>(deviation));
    std::ranges::generate(values, [&] { return normal(random); });
  }
  return array;
}

void draw_weights(Decoder& decoder, const checkpoint::Checkpoint& checkpoint, std::uint64_t seed) {
  constexpr double kUsualDeviation = 0.02;
  const language::Config config(parse_json(checkpoint.config(), "config.json"),
                                checkpoint.name() + ": ");
  const double deviation = config.positive("initializer_range", kUsualDeviation);
  const auto additions = static_cast<double>(2 * decoder.architecture.layers());
  std::mt19937_64 random(seed);
  for (const auto& [name, tensor] : decoder.tensors) {
    if (name == kOwnHead && decoder.architecture.ties_embeddings) continue;
    // GPT-2 starts smaller in the matrices that add to the stream.
    const bool adds = tensor.name.ends_with(".c_proj.weight");
    decoder.weights[name] =
        drawn_weight(tensor, adds ? deviation / std::sqrt(additions) : deviation, random);
  }
}

void read_weights(Decoder& decoder, const checkpoint::Checkpoint& checkpoint) {
  language::Architecture& architecture = decoder.architecture;
  const language::NamedTensors stored = language::tensors_in(checkpoint, architecture);
  architecture.ties_embeddings =
      stored.at(kOwnHead).name == stored.at(architecture.embeddings).name;
  for (const auto& [name, tensor] : stored) {
    if (name == kOwnHead && architecture.ties_embeddings) continue;
    decoder.weights[name] = language::weight_values(checkpoint, tensor).clone();
    if (!tensor.info.is_grouped) drop_pages(checkpoint.values(tensor.name));
  }
}

}  // namespace

std::string Decoder::head() const {
  return architecture.ties_embeddings ? architecture.embeddings : kOwnHead;
}

std::int64_t Decoder::parameter_count() const {
  std::int64_t count = 0;
  for (const auto& [name, array] : weights) {
    count += array.count();
  }
  return count;
}

std::string Decoder::hash() const {
  std::string hashes;
  for (const auto& [name, array] : weights) {
    hashes += content_hash(array.view());
  }
  return content_hash(hashes);
}

Decoder decoder_of(const checkpoint::Checkpoint& checkpoint, std::uint64_t seed) {
  Decoder decoder{.architecture = language::architecture_of(checkpoint)};
  if (decoder.architecture.is_encoder)
    fail("{} is an encoder, and training is for models that predict the next token",
         checkpoint.name());
  const bool is_new = checkpoint.tensors().empty();
  if (!is_new) read_weights(decoder, checkpoint);
  decoder.tensors = language::usual_tensors(decoder.architecture);
  if (is_new) draw_weights(decoder, checkpoint, seed);
  return decoder;
}

}  // namespace dojo::training
