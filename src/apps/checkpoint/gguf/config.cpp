#include "apps/checkpoint/gguf/config.h"

#include <set>

#include "apps/checkpoint/gguf/vocabulary.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {
namespace {

/// The keys under the architecture's name. It notes which were read, so the rest can be refused.
class Settings {
 public:
  Settings(const Metadata& metadata, const std::string& architecture)
      : metadata_(metadata), prefix_(architecture + ".") {}

  std::optional<std::int64_t> count(const std::string& name) { return metadata_.count(key(name)); }
  std::optional<double> number(const std::string& name) { return metadata_.number(key(name)); }
  std::optional<std::string> text(const std::string& name) { return metadata_.text(key(name)); }
  double needed_number(const std::string& name) { return required(number(name), key(name)); }

  std::int64_t size(const std::string& name, std::optional<std::int64_t> otherwise = {}) {
    const std::int64_t value =
        required(metadata_.has(key(name)) ? count(name) : otherwise, key(name));
    if (value == 0) fail("{} must be at least 1", key(name));
    return value;
  }

  /// Refuses any other value.
  void expect(const std::string& name, double supported) {
    const double value = number(name).value_or(supported);
    if (value != supported) fail("{} = {} is not supported, only {}", key(name), value, supported);
  }

  void refuse_unread() const {
    for (const std::string& each : metadata_.keys_starting(prefix_)) {
      if (!read_.contains(each)) fail("the setting {} is not supported", in_quotes(each));
    }
  }

  /// The full key, which counts as read from now on.
  const std::string& key(const std::string& name) { return *read_.insert(prefix_ + name).first; }

 private:
  const Metadata& metadata_;
  std::string prefix_;
  std::set<std::string> read_;
};

std::int64_t rows_of(const Container& container, const std::string& name) {
  const auto found = container.tensors.find(name);
  if (found == container.tensors.end()) fail("the tensor {} is missing", name);
  const std::vector<std::int64_t>& shape = found->second.shape;
  return shape.size() == 1 ? 1 : shape[0];
}

Json yarn_scaling(Settings& settings) {
  Json scaling = {
      {"rope_type", "yarn"},
      {"factor", settings.needed_number("rope.scaling.factor")},
      {"original_max_position_embeddings",
       settings.size("rope.scaling.original_context_length", settings.size("context_length"))}};
  for (const auto& [from, to] : {std::pair{"rope.scaling.yarn_attn_factor", "attention_factor"},
                                 std::pair{"rope.scaling.yarn_beta_fast", "beta_fast"},
                                 std::pair{"rope.scaling.yarn_beta_slow", "beta_slow"}}) {
    if (const auto value = settings.number(from)) scaling[to] = *value;
  }
  return scaling;
}

Json rope_scaling(Settings& settings) {
  const std::string kind = settings.text("rope.scaling.type").value_or("linear");
  if (kind == "yarn") return yarn_scaling(settings);
  if (kind != "linear" && kind != "none") {
    fail("{} = {} is not supported", settings.key("rope.scaling.type"), in_quotes(kind));
  }
  const double older_factor = settings.number("rope.scale_linear").value_or(1);
  const double factor = settings.number("rope.scaling.factor").value_or(older_factor);
  if (kind == "none" || factor == 0 || factor == 1) return nullptr;
  return {{"rope_type", "linear"}, {"factor", factor}};
}

/// Those that Llama, Qwen and BERT spell alike.
void add_sizes(Settings& settings, Json& config) {
  config["hidden_size"] = settings.size("embedding_length");
  config["intermediate_size"] = settings.size("feed_forward_length");
  config["num_hidden_layers"] = settings.size("block_count");
  config["num_attention_heads"] = settings.size("attention.head_count");
  config["max_position_embeddings"] = settings.size("context_length");
}

std::int64_t default_head_size(Settings& settings) {
  return settings.size("embedding_length") / settings.size("attention.head_count");
}

void expect_plain_heads(Settings& settings) {
  settings.expect("attention.head_count_kv", settings.needed_number("attention.head_count"));
  settings.expect("attention.key_length", static_cast<double>(default_head_size(settings)));
  settings.expect("attention.value_length", static_cast<double>(default_head_size(settings)));
}

void add_llama(const Container& container, Settings& settings, Json& config) {
  add_sizes(settings, config);
  const std::int64_t head_size = settings.size("attention.key_length", default_head_size(settings));
  settings.expect("attention.value_length", static_cast<double>(head_size));
  settings.expect("rope.dimension_count", static_cast<double>(head_size));
  settings.expect("rope.scaling.attn_factor", 1);
  config["head_dim"] = head_size;
  config["num_key_value_heads"] =
      settings.size("attention.head_count_kv", settings.size("attention.head_count"));
  config["hidden_act"] = "silu";
  config["rms_norm_eps"] = settings.needed_number("attention.layer_norm_rms_epsilon");
  config["rope_theta"] = settings.number("rope.freq_base").value_or(10000);
  config["rope_scaling"] = rope_scaling(settings);

  const std::string type = config["model_type"].get<std::string>();
  if (type != "qwen2") config["attention_bias"] = container.tensors.contains("blk.0.attn_q.bias");
  if (type != "llama") {
    settings.expect("attention.sliding_window", 0);
    return;
  }
  config["mlp_bias"] = container.tensors.contains("blk.0.ffn_up.bias");
  if (const std::int64_t window = settings.count("attention.sliding_window").value_or(0)) {
    config["model_type"] = "mistral";
    config["architectures"] = {"MistralForCausalLM"};
    config["sliding_window"] = window;
  }
}

void add_gpt2(Settings& settings, Json& config) {
  expect_plain_heads(settings);
  config["n_embd"] = settings.size("embedding_length");
  config["n_inner"] = settings.size("feed_forward_length");
  config["n_layer"] = settings.size("block_count");
  config["n_head"] = settings.size("attention.head_count");
  config["n_positions"] = settings.size("context_length");
  config["activation_function"] = "gelu_new";
  config["layer_norm_epsilon"] = settings.needed_number("attention.layer_norm_epsilon");
}

void add_bert(const Container& container, Settings& settings, Json& config) {
  expect_plain_heads(settings);
  add_sizes(settings, config);
  config["type_vocab_size"] = rows_of(container, "token_types.weight");
  config["hidden_act"] = "gelu";
  config["layer_norm_eps"] = settings.needed_number("attention.layer_norm_epsilon");
}

const std::map<std::string, std::string>& model_classes() {
  static const std::map<std::string, std::string> classes = {
      {"llama", "LlamaForCausalLM"}, {"qwen2", "Qwen2ForCausalLM"}, {"qwen3", "Qwen3ForCausalLM"},
      {"gpt2", "GPT2LMHeadModel"},   {"bert", "BertModel"},
  };
  return classes;
}

}  // namespace

std::string architecture_of(const Metadata& metadata) {
  if (const std::string type = metadata.text("general.type").value_or("model"); type != "model") {
    fail("its general.type is {}, not a model", in_quotes(type));
  }
  std::string architecture =
      required(metadata.text("general.architecture"), "general.architecture");
  if (model_classes().contains(architecture)) return architecture;
  std::vector<std::string> known;
  for (const auto& [name, model_class] : model_classes()) {
    known.push_back(name);
  }
  fail("the architecture {} is not supported; Dojo has {}", in_quotes(architecture), listed(known));
}

Json translate_config(const Container& container) {
  const std::string architecture = architecture_of(container.metadata);
  Settings settings(container.metadata, architecture);
  settings.expect("expert_count", 0);
  settings.expect("expert_used_count", 0);
  settings.expect("attention.causal", architecture == "bert" ? 0 : 1);
  // The pooling has a side file. The others change nothing in these architectures.
  for (const char* name : {"pooling_type", "vocab_size", "use_parallel_residual",
                           "rope.scaling.finetuned", "rope.scaling.original_context_length"}) {
    settings.key(name);
  }

  Json config = {{"architectures", {model_classes().at(architecture)}},
                 {"model_type", architecture},
                 {"vocab_size", rows_of(container, "token_embd.weight")}};
  if (architecture == "bert") {
    add_bert(container, settings, config);
  } else if (architecture == "gpt2") {
    add_gpt2(settings, config);
  } else {
    add_llama(container, settings, config);
  }
  if (architecture != "bert") {
    config["tie_word_embeddings"] = !container.tensors.contains("output.weight");
    for (const std::string role : {"bos", "eos"}) {
      const auto token = token_id(container.metadata, role);
      config[role + "_token_id"] = token ? Json(*token) : Json();
    }
  }
  settings.refuse_unread();
  return config;
}

}  // namespace dojo::checkpoint::gguf
