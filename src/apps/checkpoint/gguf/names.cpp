#include "apps/checkpoint/gguf/names.h"

#include <map>
#include <vector>

#include "support/error.h"

namespace dojo::checkpoint::gguf {
namespace {

struct ModuleNames {
  std::map<std::string, std::string> outer;
  std::string layers;
  std::map<std::string, std::string> in_layer;
};

const ModuleNames& module_names(const std::string& architecture) {
  static const ModuleNames llama = {
      .outer = {{"token_embd", "model.embed_tokens"},
                {"output_norm", "model.norm"},
                {"output", "lm_head"},
                {"rope_freqs", "rope_freqs"}},
      .layers = "model.layers",
      .in_layer = {{"attn_norm", "input_layernorm"},
                   {"attn_q", "self_attn.q_proj"},
                   {"attn_k", "self_attn.k_proj"},
                   {"attn_v", "self_attn.v_proj"},
                   {"attn_q_norm", "self_attn.q_norm"},
                   {"attn_k_norm", "self_attn.k_norm"},
                   {"attn_output", "self_attn.o_proj"},
                   {"ffn_norm", "post_attention_layernorm"},
                   {"ffn_gate", "mlp.gate_proj"},
                   {"ffn_up", "mlp.up_proj"},
                   {"ffn_down", "mlp.down_proj"}},
  };
  static const ModuleNames gpt2 = {
      .outer = {{"token_embd", "transformer.wte"},
                {"position_embd", "transformer.wpe"},
                {"output_norm", "transformer.ln_f"},
                {"output", "lm_head"}},
      .layers = "transformer.h",
      .in_layer = {{"attn_norm", "ln_1"},
                   {"attn_qkv", "attn.c_attn"},
                   {"attn_output", "attn.c_proj"},
                   {"ffn_norm", "ln_2"},
                   {"ffn_up", "mlp.c_fc"},
                   {"ffn_down", "mlp.c_proj"}},
  };
  static const ModuleNames bert = {
      .outer = {{"token_embd", "embeddings.word_embeddings"},
                {"position_embd", "embeddings.position_embeddings"},
                {"token_types", "embeddings.token_type_embeddings"},
                {"token_embd_norm", "embeddings.LayerNorm"}},
      .layers = "encoder.layer",
      .in_layer = {{"attn_q", "attention.self.query"},
                   {"attn_k", "attention.self.key"},
                   {"attn_v", "attention.self.value"},
                   {"attn_output", "attention.output.dense"},
                   {"attn_output_norm", "attention.output.LayerNorm"},
                   {"ffn_up", "intermediate.dense"},
                   {"ffn_down", "output.dense"},
                   {"layer_output_norm", "output.LayerNorm"}},
  };
  if (architecture == "gpt2") return gpt2;
  return architecture == "bert" ? bert : llama;
}

std::vector<std::string> dotted_parts(const std::string& name) {
  std::vector<std::string> parts(1);
  for (const char each : name) {
    if (each == '.') {
      parts.emplace_back();
    } else {
      parts.back() += each;
    }
  }
  return parts;
}

bool is_layer_number(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

std::string hugging_face_name(const std::string& architecture, const std::string& name) {
  constexpr std::size_t kLongestName = 64;
  if (name.size() > kLongestName) fail("its name has over {} bytes", kLongestName);
  const ModuleNames& names = module_names(architecture);
  const std::vector<std::string> parts = dotted_parts(name);
  const std::string& kind = parts.back();
  if (kind == "weight" || kind == "bias") {
    if (parts.size() == 2 && names.outer.contains(parts[0])) {
      return names.outer.at(parts[0]) + "." + kind;
    }
    if (parts.size() == 4 && parts[0] == "blk" && is_layer_number(parts[1]) &&
        names.in_layer.contains(parts[2])) {
      return fmt::format("{}.{}.{}.{}", names.layers, parts[1], names.in_layer.at(parts[2]), kind);
    }
  }
  fail("Dojo knows no such tensor in {}", architecture);
}

}  // namespace dojo::checkpoint::gguf
