// What the reader of each kind of checkpoint makes.
#pragma once

#include <array>
#include <string_view>
#include <variant>

#include "apps/checkpoint/checkpoint.h"

namespace dojo::checkpoint {

inline constexpr std::size_t kLargestSideFile = std::size_t{256} << 20U;
/// The files that matter, other than config.json and the weights.
inline constexpr std::array kSideFiles = {
    "tokenizer.json",        "tokenizer_config.json",     "special_tokens_map.json",
    "chat_template.jinja",   "generation_config.json",    "modules.json",
    "1_Pooling/config.json", "sentence_bert_config.json",
};

using ValuesLoader = std::function<Array()>;
using GroupedLoader = std::function<GroupedMatrix()>;
using Loader = std::variant<ValuesLoader, GroupedLoader>;

struct Contents {
  std::string name;
  /// The folder or the file, for messages.
  std::filesystem::path path;
  std::string config;
  std::function<std::optional<std::string>(const std::string& name)> side_file;
  std::map<std::string, TensorInfo> tensors;
  std::map<std::string, Loader> loaders;
  /// The file_stamp() of each file of weights.
  std::string stamps;
};

}  // namespace dojo::checkpoint
