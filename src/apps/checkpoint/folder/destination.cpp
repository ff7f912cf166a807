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

const char* command_of(Producer producer) {
  return producer == Producer::Train ? "dojo train" : "dojo quantize";
}

std::map<std::string, std::string> metadata_in(const fs::path& folder) {
  try {
    return parse_safetensors(map_input(folder / kWeightsFile)).metadata;
  } catch (const Error&) {
    // Whatever is there, it is not known to be Dojo's.
    return {};
  }
}

std::set<std::string> checkpoint_files_in(const fs::path& folder) {
  std::set<std::string> names = {"config.json", kWeightsFile, kIndexFile, kStateFile, kCurvesFile};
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
    Producer producer, const std::map<std::string, std::string>& files) {
  // `transformers` asks for the format.
  std::map<std::string, std::string> metadata = {{"format", "pt"},
                                                 {"producer", command_of(producer)}};
  for (const auto& [name, text] : files) {
    metadata["hash of " + name] = content_hash(text);
  }
  return metadata;
}

std::set<std::string> files_to_replace(const fs::path& folder, Producer producer, bool force) {
  std::error_code absent;
  if (!fs::exists(folder, absent) || fs::is_empty(folder, absent)) return {};
  std::set<std::string> names = checkpoint_files_in(folder);
  for (const std::string& name : names) {
    if (fs::is_directory(folder / name, absent))
      fail("cannot write {}: it is a directory", (folder / name).string());
  }
  std::map<std::string, std::string> metadata = metadata_in(folder);
  // What the user has added to a run, such as settings for generating, stays with it.
  if (producer == Producer::Train && metadata["producer"] == command_of(producer)) {
    for (const std::string name : kSideFiles) {
      if (!metadata.contains("hash of " + name)) names.erase(name);
    }
  }
  if (force) return names;
  const Producer other = producer == Producer::Train ? Producer::Quantize : Producer::Train;
  if (metadata["producer"] == command_of(other)) {
    fail("{} holds what `{}` made; name another folder, or use --force", folder.string(),
         command_of(other));
  }
  if (metadata["producer"] != command_of(producer)) {
    fail("{} is not empty, and Dojo did not write it; name another folder, or use --force",
         folder.string());
  }
  for (const std::string& name : names) {
    if (name != kWeightsFile && name != kStateFile &&
        metadata["hash of " + name] != content_hash(map_input(folder / name).view())) {
      refuse_to_replace(folder / name, {});
    }
  }
  return names;
}

}  // namespace dojo::checkpoint
