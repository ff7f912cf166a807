#include "apps/checkpoint/folder/destination.h"

#include "apps/checkpoint/contents.h"
#include "apps/checkpoint/folder/safetensors.h"
#include "apps/checkpoint/folder/shards.h"
#include "apps/checkpoint/input.h"
#include "support/hash.h"
#include "support/ownership.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProducer = "dojo quantize";

std::map<std::string, std::string> metadata_in(const fs::path& folder) {
  try {
    return parse_safetensors(map_input(folder / kWeightsFile)).metadata;
  } catch (const Error&) {
    // Whatever is there, it is not known to be Dojo's.
    return {};
  }
}

std::set<std::string> checkpoint_files_in(const fs::path& folder) {
  std::set<std::string> names = {"config.json", kWeightsFile, kIndexFile};
  names.insert(kSideFiles.begin(), kSideFiles.end());
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("model-") && name.ends_with(".safetensors")) names.insert(name);
  }
  std::erase_if(names, [&](const std::string& name) { return !is_present(folder / name); });
  return names;
}

}  // namespace

std::map<std::string, std::string> mark_of_ownership(
    const std::map<std::string, std::string>& files) {
  // `transformers` asks for the format.
  std::map<std::string, std::string> metadata = {{"format", "pt"}, {"producer", kProducer}};
  for (const auto& [name, text] : files) {
    metadata["hash of " + name] = content_hash(text);
  }
  return metadata;
}

std::set<std::string> files_to_replace(const fs::path& folder, bool force) {
  std::error_code absent;
  if (!fs::exists(folder, absent) || fs::is_empty(folder, absent)) return {};
  std::set<std::string> names = checkpoint_files_in(folder);
  for (const std::string& name : names) {
    if (fs::is_directory(folder / name, absent))
      fail("cannot write {}: it is a directory", (folder / name).string());
  }
  if (force) return names;
  std::map<std::string, std::string> metadata = metadata_in(folder);
  if (metadata["producer"] != kProducer) {
    fail("{} is not empty, and Dojo did not write it; name another folder, or use --force",
         folder.string());
  }
  for (const std::string& name : names) {
    if (name != kWeightsFile &&
        metadata["hash of " + name] != content_hash(map_input(folder / name).view())) {
      refuse_to_replace(folder / name, {});
    }
  }
  return names;
}

}  // namespace dojo::checkpoint
