#include "apps/checkpoint/gguf/side_files.h"

#include "apps/checkpoint/gguf/config.h"
#include "apps/checkpoint/gguf/tokenizer.h"

namespace dojo::checkpoint::gguf {
namespace {

std::string tokenizer_config(const Metadata& metadata, const Vocabulary& vocabulary) {
  const bool cleans_spaces = metadata.flag("tokenizer.ggml.clean_spaces").value_or(false);
  Json config = {{"tokenizer_class", "PreTrainedTokenizerFast"},
                 {"clean_up_tokenization_spaces", cleans_spaces}};
  for (const auto& [role, token] : vocabulary.roles) {
    config[role] = vocabulary.tokens[token];
  }
  return json_text(config, 2);
}

std::optional<std::string> generation_config(const Metadata& metadata,
                                             const Vocabulary& vocabulary) {
  const std::vector<std::size_t> ends = end_tokens(metadata, vocabulary);
  if (ends.empty()) return std::nullopt;
  return json_text({{"eos_token_id", ends}}, 2);
}

std::optional<std::string> pooling_config(const Metadata& metadata) {
  enum Pooling : std::uint8_t { kNone, kMean, kFirst, kLast };
  const std::string architecture = architecture_of(metadata);
  const std::int64_t pooling = metadata.count(architecture + ".pooling_type").value_or(kNone);
  if (pooling == kNone) return std::nullopt;
  if (pooling > kLast) fail("{}.pooling_type = {} is not supported", architecture, pooling);
  const std::string width = architecture + ".embedding_length";
  return json_text({{"word_embedding_dimension", required(metadata.count(width), width)},
                    {"pooling_mode_cls_token", pooling == kFirst},
                    {"pooling_mode_mean_tokens", pooling == kMean},
                    {"pooling_mode_lasttoken", pooling == kLast}},
                   2);
}

/// GGUF does not record whether embeddings are normalised; llama.cpp does so by default.
constexpr std::string_view kModules = R"([
  {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
  {"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
  {"idx": 2, "name": "2", "path": "2_Normalize", "type": "sentence_transformers.models.Normalize"}
])";

}  // namespace

std::optional<std::string> SideFiles::make(const std::string& name) const {
  if (name == "chat_template.jinja") return metadata_.text("tokenizer.chat_template");
  if (name == "1_Pooling/config.json") return pooling_config(metadata_);
  if (name == "modules.json" && pooling_config(metadata_)) return std::string(kModules);
  if (name == "tokenizer.json") {
    if (auto original = metadata_.text("tokenizer.huggingface.json")) return original;
  } else if (name != "tokenizer_config.json" && name != "generation_config.json") {
    return std::nullopt;
  }
  const auto& vocabulary = vocabulary_.get([this] { return read_vocabulary(metadata_); });
  if (!vocabulary) return std::nullopt;
  if (name == "tokenizer.json") return tokenizer_json(metadata_, *vocabulary);
  if (name == "tokenizer_config.json") return tokenizer_config(metadata_, *vocabulary);
  return generation_config(metadata_, *vocabulary);
}

}  // namespace dojo::checkpoint::gguf
