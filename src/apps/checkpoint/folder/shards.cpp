#include "apps/checkpoint/folder/shards.h"

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/folder/safetensors.h"
#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

void add_shard(const fs::path& path, const std::set<std::string>& expected, Weights& weights) {
  weights.stamps += file_stamp(path);
  const Array bytes = map_input(path);
  const Safetensors shard = within(path, [&] { return parse_safetensors(bytes); });
  for (const std::string& name : expected) {
    if (!shard.tensors.contains(name)) {
      fail("{} lacks the tensor {}, which the index puts there", path.string(), in_quotes(name));
    }
  }
  for (const auto& [name, array] : shard.tensors) {
    const auto [place, is_new] = weights.tensors.try_emplace(name, StoredTensor{array, path});
    if (!is_new) {
      fail("the tensor {} is in both {} and {}", in_quotes(name), place->second.file.string(),
           path.string());
    }
  }
}

[[noreturn]] void fail_for_want_of_weights(const fs::path& folder) {
  std::map<std::string, std::string> by_extension;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().filename() == "training_args.bin") continue;
    by_extension[entry.path().extension()] = printable(entry.path().filename());
  }
  const std::string lack =
      fmt::format("{} has no {} or {}", folder.string(), kWeightsFile, kIndexFile);
  if (by_extension.contains(".safetensors"))
    fail("{}, only {}", lack, by_extension[".safetensors"]);
  if (by_extension.contains(".gguf")) fail("{}; name its file {}", lack, by_extension[".gguf"]);
  for (const char* extension : {".bin", ".pt", ".pth", ".ckpt"}) {
    if (by_extension.contains(extension)) {
      fail(
          "{}. {} is a pickle, which can run code, so Dojo never reads one; convert it to "
          "safetensors",
          lack, by_extension[extension]);
    }
  }
  fail("{}", lack);
}

}  // namespace

std::map<std::string, std::set<std::string>> read_index(const fs::path& path) {
  const Json index = read_object(path);
  return within(path, [&] {
    std::map<std::string, std::set<std::string>> shards;
    for (const auto& [tensor, field] : JsonField(index, "")["weight_map"].members()) {
      const std::string file = field.text();
      if (!stays_inside(file) || fs::path(file).has_parent_path() ||
          !file.ends_with(".safetensors")) {
        fail("it names {}, which is not a .safetensors file in the same folder", in_quotes(file));
      }
      shards[file].insert(tensor);
    }
    if (shards.empty()) fail("weight_map is empty");
    return shards;
  });
}

Weights map_weights(const fs::path& folder) {
  Weights weights;
  if (is_present(folder / kWeightsFile)) {
    add_shard(folder / kWeightsFile, {}, weights);
    return weights;
  }
  if (!is_present(folder / kIndexFile)) fail_for_want_of_weights(folder);
  for (const auto& [file, tensors] : read_index(folder / kIndexFile)) {
    if (!is_present(folder / file)) {
      fail("the shard {} is missing; {} names it", (folder / file).string(), kIndexFile);
    }
    add_shard(folder / file, tensors, weights);
  }
  return weights;
}

}  // namespace dojo::checkpoint
