#include "apps/language/architecture.h"

#include <algorithm>

#include "apps/language/config.h"
#include "apps/language/rope.h"
#include "apps/language/rotation.h"
#include "support/error.h"

namespace dojo::language {
namespace {

constexpr std::int64_t kMostLayers = 256;

std::string text_named(const std::string& name) {
  static const std::map<std::string, std::string_view> kTexts{
      {
          "layers",
#include "layers.dojo.inc"
      },
      {
          "bert",
#include "bert.dojo.inc"
      },
      {
          "gpt2",
#include "gpt2.dojo.inc"
      },
      {
          "llama",
#include "llama.dojo.inc"
      },
      {
          "qwen2",
#include "qwen2.dojo.inc"
      },
      {
          "qwen3",
#include "qwen3.dojo.inc"
      },
  };
  return fmt::format("{}\n{}", kTexts.at("layers"), kTexts.at(name));
}

std::int64_t layer_count(const Config& config, const std::string& name) {
  if (config.count(name) > kMostLayers)
    config.refuse(name, fmt::format("the limit is {}", kMostLayers));
  return config.count(name);
}

std::int64_t share_of_each(const Config& config, const std::string& whole,
                           const std::string& parts) {
  if (config.count(whole) % config.count(parts) != 0)
    config.refuse(parts,
                  fmt::format("it should divide {}, which is {}", whole, config.count(whole)));
  return config.count(whole) / config.count(parts);
}

std::int64_t runs_in(std::int64_t head_size) { return (head_size + kCachePanel - 1) / kCachePanel; }

/// Within its window, attention that slides is plain attention.
std::int64_t context_of_decoder(const Config& config, const std::string& type) {
  constexpr std::int64_t kUsualContext = 2048;
  constexpr std::int64_t kUsualWindow = 4096;
  const std::int64_t context = config.count("max_position_embeddings", kUsualContext);
  const bool slides =
      type == "mistral" || (type != "llama" && config.flag("use_sliding_window", false));
  if (!slides || config.is_null("sliding_window")) return context;
  return std::min(context, config.count("sliding_window", kUsualWindow));
}

std::int64_t head_size_of_decoder(const Config& config, const std::string& type) {
  constexpr std::int64_t kQwen3HeadSize = 128;
  const bool is_given = config.has("head_dim") || type == "qwen3";
  const std::int64_t size = is_given ? config.count("head_dim", kQwen3HeadSize)
                                     : share_of_each(config, "hidden_size", "num_attention_heads");
  if (size % 2 != 0)
    config.refuse("num_attention_heads", "a head needs an even number of features");
  return size;
}

Architecture llama_or_kin(const Config& config, const std::string& type) {
  constexpr double kUsualEpsilon = 1e-6;
  config.allow_only("hidden_act", {"silu", "swish"});
  config.allow_only("mlp_bias", {false});
  if (type != "qwen2") config.allow_only("attention_bias", {false});
  const std::int64_t head_size = head_size_of_decoder(config, type);
  const std::int64_t group =
      config.has("num_key_value_heads")
          ? share_of_each(config, "num_attention_heads", "num_key_value_heads")
          : 1;
  return {.text = text_named(type == "mistral" ? "llama" : type),
          .sizes = {{"LAYERS", layer_count(config, "num_hidden_layers")},
                    {"VOCABULARY", config.count("vocab_size")},
                    {"WIDTH", config.count("hidden_size")},
                    {"INNER", config.count("intermediate_size")},
                    {"HEADS", config.count("num_attention_heads") / group},
                    {"GROUP", group},
                    {"HALF", head_size / 2},
                    {"RUNS", runs_in(head_size)}},
          .epsilon = static_cast<float>(config.positive("rms_norm_eps", kUsualEpsilon)),
          .frequencies = rope_frequencies(config, head_size),
          .prefix = "model.",
          .layer_prefix = "layers.",
          .embeddings = "embed_tokens",
          .ties_embeddings = config.flag("tie_word_embeddings", false),
          .context = context_of_decoder(config, type),
          .width = config.count("hidden_size"),
          .head_size = head_size};
}

Architecture gpt2(const Config& config) {
  constexpr double kUsualEpsilon = 1e-5;
  config.allow_only("activation_function", {"gelu_new", "gelu_pytorch_tanh"});
  config.allow_only("scale_attn_weights", {true});
  config.allow_only("scale_attn_by_inverse_layer_idx", {false});
  config.allow_only("add_cross_attention", {false});
  const std::int64_t head_size = share_of_each(config, "n_embd", "n_head");
  return {.text = text_named("gpt2"),
          .sizes = {{"LAYERS", layer_count(config, "n_layer")},
                    {"VOCABULARY", config.count("vocab_size")},
                    {"CONTEXT", config.count("n_positions")},
                    {"INNER", config.count("n_inner", 4 * config.count("n_embd"))},
                    {"HEADS", config.count("n_head")},
                    {"HEAD", head_size},
                    {"RUNS", runs_in(head_size)}},
          .epsilon = static_cast<float>(config.positive("layer_norm_epsilon", kUsualEpsilon)),
          .prefix = "transformer.",
          .layer_prefix = "h.",
          .embeddings = "wte",
          .ties_embeddings = config.flag("tie_word_embeddings", true),
          .has_transposed_layers = true,
          .context = config.count("n_positions"),
          .width = config.count("n_embd"),
          .head_size = head_size};
}

Architecture bert(const Config& config) {
  constexpr double kUsualEpsilon = 1e-12;
  config.allow_only("hidden_act", {"gelu"});
  config.allow_only("position_embedding_type", {"absolute"});
  config.allow_only("is_decoder", {false});
  config.allow_only("add_cross_attention", {false});
  const std::int64_t head_size = share_of_each(config, "hidden_size", "num_attention_heads");
  return {.text = text_named("bert"),
          .sizes = {{"LAYERS", layer_count(config, "num_hidden_layers")},
                    {"VOCABULARY", config.count("vocab_size")},
                    {"CONTEXT", config.count("max_position_embeddings")},
                    {"SEGMENTS", config.count("type_vocab_size", 2)},
                    {"INNER", config.count("intermediate_size")},
                    {"HEADS", config.count("num_attention_heads")},
                    {"HEAD", head_size}},
          .epsilon = static_cast<float>(config.positive("layer_norm_eps", kUsualEpsilon)),
          .prefix = "bert.",
          .layer_prefix = "encoder.layer.",
          .embeddings = "embeddings.word_embeddings",
          .is_encoder = true,
          .context = config.count("max_position_embeddings"),
          .width = config.count("hidden_size"),
          .head_size = head_size};
}

/// A GGUF file holds the scaling of each frequency as a tensor.
void apply_stored_scaling(const checkpoint::Checkpoint& checkpoint,
                          std::vector<float>& frequencies) {
  const std::string name = "rope_freqs.weight";
  if (!checkpoint.tensors().contains(name)) return;
  const Array factors = checkpoint.values(name);
  if (factors.count() != std::ssize(frequencies))
    fail("{}: {} has {} factors, and should have {}", checkpoint.name(), name, factors.count(),
         frequencies.size());
  for (std::int64_t at = 0; at < factors.count(); ++at) {
    frequencies[at] /= static_cast<float>(factors.real(at));
  }
}

int trained_bits_of(const Config& config) {
  if (!config.has(kRotatedSetting)) return 0;
  const Config training = config.section(kRotatedSetting);
  training.allow_only("version", {1});
  training.allow_only("bits", {4, 8});
  return static_cast<int>(training.count("bits"));
}

}  // namespace

Architecture architecture_of(const checkpoint::Checkpoint& checkpoint) {
  const Config config(parse_json(checkpoint.config(), "config.json"),
                      checkpoint.name() + ": config.json: ");
  config.allow_only("model_type", {"llama", "mistral", "qwen2", "qwen3", "gpt2", "bert"});
  const std::string type = config.text("model_type");
  if (type == "bert") return bert(config);
  Architecture architecture = type == "gpt2" ? gpt2(config) : llama_or_kin(config, type);
  apply_stored_scaling(checkpoint, architecture.frequencies);
  architecture.trained_bits = trained_bits_of(config);
  return architecture;
}

}  // namespace dojo::language
