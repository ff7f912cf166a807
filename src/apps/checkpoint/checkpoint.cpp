#include "apps/checkpoint/checkpoint.h"

#include "apps/checkpoint/chat.h"
#include "apps/checkpoint/folder/folder.h"
#include "apps/checkpoint/gguf/gguf.h"
#include "apps/checkpoint/grouped.h"
#include "apps/checkpoint/hub/hub.h"
#include "apps/checkpoint/input.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

Contents read_path(const fs::path& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) return read_folder(path);
  if (path.extension() == ".safetensors") {
    fail("{} is only a part of a checkpoint; name its folder", path.string());
  }
  const std::string stamp = file_stamp(path);
  Contents contents = gguf::read_gguf(path, map_input(path));
  contents.stamps = stamp;
  return contents;
}

Contents read_model(const std::string& model, const Progress& progress) {
  if (is_present(model)) return read_path(model);
  const std::optional<hub::Name> name = hub::parse_name(model);
  if (!name) {
    fail(
        "{} does not exist, and is not a name on the hub, which is "
        "owner/name[/file.gguf][@revision]",
        in_quotes(model));
  }
  return read_path(hub::locate(*name, progress));
}

const Loader& loader_of(const Contents& contents, const std::string& name) {
  const auto found = contents.loaders.find(name);
  if (found == contents.loaders.end()) {
    fail("{} has no tensor {}", contents.path.string(), in_quotes(name));
  }
  return found->second;
}

}  // namespace

bool Checkpoint::names_one(const std::string& model) {
  if (model.empty()) return false;
  if (model.ends_with(".gguf") || is_present(fs::path(model) / "config.json")) return true;
  return !is_present(model) && hub::parse_name(model).has_value();
}

Checkpoint Checkpoint::open(const std::string& model, const Progress& progress) {
  return Checkpoint(std::make_shared<const Contents>(read_model(model, progress)));
}

Checkpoint Checkpoint::without_weights(const fs::path& config) {
  return Checkpoint(std::make_shared<const Contents>(read_lone_config(config)));
}

const std::string& Checkpoint::name() const { return contents_->name; }
const std::string& Checkpoint::config() const { return contents_->config; }
Checkpoint::ChatSettings Checkpoint::chat() const { return read_chat_settings(*contents_); }
const std::map<std::string, TensorInfo>& Checkpoint::tensors() const { return contents_->tensors; }
std::string Checkpoint::fingerprint() const { return content_hash(contents_->stamps); }

std::string Checkpoint::tokenizer() const {
  std::optional<std::string> text = side_file("tokenizer.json");
  if (text) return std::move(*text);
  std::error_code absent;
  if (!fs::is_directory(contents_->path, absent))
    fail("{} has no vocabulary", contents_->path.string());
  fail(
      "{} has no tokenizer.json; `transformers` writes one with "
      "AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)",
      contents_->path.string());
}

std::optional<std::string> Checkpoint::side_file(const std::string& name) const {
  if (!stays_inside(name)) fail("{} is not a file of the checkpoint", in_quotes(name));
  return contents_->side_file(name);
}

std::map<std::string, fs::path> Checkpoint::files() const {
  const fs::path& place = contents_->path;
  if (!fs::is_directory(place)) return {{place.filename(), place}};
  std::vector<std::string> names{"config.json", "model.safetensors.index.json"};
  names.insert(names.end(), kSideFiles.begin(), kSideFiles.end());
  for (const auto& [name, tensor] : contents_->tensors) {
    names.push_back(tensor.file.lexically_relative(place));
  }
  std::map<std::string, fs::path> files;
  for (const std::string& name : names) {
    if (fs::exists(place / name)) files[name] = place / name;
  }
  return files;
}

Array Checkpoint::values(const std::string& name) const {
  const Loader& loader = loader_of(*contents_, name);
  if (const auto* const load = std::get_if<ValuesLoader>(&loader)) return (*load)();
  return dequantised(grouped(name));
}

GroupedMatrix Checkpoint::grouped(const std::string& name) const {
  const auto* const load = std::get_if<GroupedLoader>(&loader_of(*contents_, name));
  if (load == nullptr) fail("the tensor {} is not quantised", in_quotes(name));
  return (*load)();
}

}  // namespace dojo::checkpoint
