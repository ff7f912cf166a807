#include "apps/checkpoint/folder/folder.h"

#include <algorithm>

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/folder/compressed.h"
#include "apps/checkpoint/input.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestConfig = std::size_t{1} << 20U;

void check_model_type(const std::string& type) {
  const std::vector<std::string> known = {"llama", "mistral", "qwen2", "qwen3", "gpt2", "bert"};
  if (std::ranges::count(known, type) == 0) {
    fail("the model_type {} is not supported; Dojo has {}", in_quotes(type), listed(known));
  }
}

/// In the hub's cache, a folder is models--OWNER--NAME/snapshots/COMMIT.
std::string name_of_folder(const fs::path& folder) {
  fs::path path = fs::absolute(folder).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  const std::string repository = path.parent_path().parent_path().filename();
  if (path.parent_path().filename() == "snapshots" && repository.starts_with("models--")) {
    return repository.substr(repository.rfind("--") + 2);
  }
  return path.filename();
}

void add_plain_tensor(const std::string& name, const StoredTensor& tensor, Contents& contents) {
  const Array& array = tensor.array;
  contents.tensors[name] = {.shape = array.shape(),
                            .format = std::string(type_name(array.type())),
                            .type = array.type(),
                            .file = tensor.file};
  contents.loaders[name] = ValuesLoader([array] { return aligned(array); });
}

Json read_config_file(const fs::path& path) {
  Json config = read_object(path, kLargestConfig);
  within(path, [&] {
    check_model_type(JsonField(config, "")["model_type"].text());
    read_schemes(config);
  });
  return config;
}

auto side_files_in(const fs::path& folder) {
  return [root = fs::absolute(folder)](const std::string& name) {
    std::optional<std::string> text;
    if (is_present(root / name)) text = map_input(root / name, kLargestSideFile).view();
    return text;
  };
}

}  // namespace

Json read_config(const fs::path& folder) {
  const fs::path path = folder / "config.json";
  if (!is_present(path)) fail("{} has no config.json, so it is not a checkpoint", folder.string());
  return read_config_file(path);
}

Contents read_folder(const fs::path& folder) {
  Json config = read_config(folder);
  Weights weights = map_weights(folder);
  Contents contents{.name = name_of_folder(folder), .path = folder, .stamps = weights.stamps};
  within(folder, [&] { take_quantised(read_schemes(config), weights.tensors, contents); });
  config.erase("quantization_config");
  for (auto& [name, info] : contents.tensors) {
    info.is_transposed = is_conv1d_weight(config.at("model_type").get<std::string>(), name);
  }
  for (const auto& [name, tensor] : weights.tensors) {
    add_plain_tensor(name, tensor, contents);
  }
  contents.config = json_text(config, 2);
  contents.side_file = side_files_in(folder);
  return contents;
}

Contents read_lone_config(const fs::path& path) {
  Json config = read_config_file(path);
  config.erase("quantization_config");
  const fs::path folder = fs::absolute(path).parent_path();
  return {.name = path.string(),
          .path = folder,
          .config = json_text(config, 2),
          .side_file = side_files_in(folder)};
}

bool is_conv1d_weight(const std::string& model_type, const std::string& name) {
  return model_type == "gpt2" &&
         (name.ends_with(".c_attn.weight") || name.ends_with(".c_proj.weight") ||
          name.ends_with(".c_fc.weight"));
}

}  // namespace dojo::checkpoint
