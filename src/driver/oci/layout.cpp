#include "driver/oci/layout.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <list>
#include <optional>

#include "support/error.h"
#include "support/files.h"
#include "support/json.h"
#include "support/staged_directory.h"
#include "support/text.h"

namespace dojo::oci {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLayoutVersion = "1.0.0";
constexpr const char* kIndexType = "application/vnd.oci.image.index.v1+json";
constexpr const char* kManifestType = "application/vnd.oci.image.manifest.v1+json";
constexpr const char* kConfigType = "application/vnd.oci.image.config.v1+json";
constexpr const char* kLayerType = "application/vnd.oci.image.layer.v1.tar+gzip";
constexpr const char* kTagKey = "org.opencontainers.image.ref.name";
constexpr std::string_view kAlgorithm = "sha256:";
constexpr std::size_t kLargestDocument = std::size_t{4} << 20U;
constexpr std::size_t kLargestBlob = std::size_t{1} << 36U;

std::string path_of_blob(const std::string& digest) {
  return "blobs/sha256/" + digest.substr(kAlgorithm.size());
}

std::string digest_of(std::string_view bytes) { return std::string(kAlgorithm) + sha256(bytes); }

/// Returns the blob's descriptor.
Json write_blob(const fs::path& layout, const char* type, const std::string& bytes) {
  const std::string digest = digest_of(bytes);
  write_file(layout / path_of_blob(digest), bytes);
  return {{"mediaType", type}, {"digest", digest}, {"size", bytes.size()}};
}

/// Puts `place` before whatever goes wrong.
template <class Work>
auto in_part(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

using Acceptance = std::function<void(const Labels&)>;

std::string annotation_of(const JsonField& descriptor, const std::string& key) {
  const bool has_it = descriptor.has("annotations") && descriptor["annotations"].has(key);
  return has_it ? descriptor["annotations"][key].line() : "";
}

bool is_index(const JsonField& descriptor) {
  const std::string type = descriptor.has("mediaType") ? descriptor["mediaType"].line() : "";
  return type == kIndexType || type == "application/vnd.docker.distribution.manifest.list.v2+json";
}

/// The descriptors of a layout's images, by their digests.
struct Catalogue {
  std::map<std::string, JsonField> all;
  /// Those that have the tag, or lie under an index that has.
  std::map<std::string, JsonField> tagged;
  std::vector<std::string> tags;
};

class LayoutReader {
 public:
  explicit LayoutReader(fs::path place) : place_(std::move(place)) {
    std::error_code absent;
    if (!fs::is_directory(place_, absent))
      archived_ = without_top_folder(read_archive(read_file(place_, kLargestBlob)));
    if (!has("oci-layout")) fail("it is not an OCI image layout, as it has no file oci-layout");
    const Json marker = document("oci-layout", file("oci-layout", kLargestDocument));
    const std::string version =
        in_part("oci-layout", [&] { return JsonField(marker, "")["imageLayoutVersion"].line(); });
    if (!version.starts_with("1."))
      fail("its layout is of version {}, newer than {}", printable(version), kLayoutVersion);
  }

  /// Reads the image's manifest, and returns its digest. Of several images under the tag, as for
  /// several platforms, it is the one that `accept` takes.
  std::string choose(const std::string& tag, const Acceptance& accept = [](const Labels&) {}) {
    const Json& index =
        indices_.emplace_back(document("index.json", file("index.json", kLargestDocument)));
    return in_part("index.json", [&] {
      std::map<std::string, JsonField> images = images_tagged(JsonField(index, ""), tag);
      if (images.size() > 1)
        std::erase_if(images, [&](const auto& image) { return !is_taken(image.second, accept); });
      if (images.empty()) fail("none of the images in its index is a bundle");
      if (images.size() > 1)
        fail("its index holds several bundles; copy the one that you want to oci:FOLDER:latest");
      read_manifest(images.begin()->second);
      return images.begin()->first;
    });
  }

  /// The paths of the chosen image's configuration and layers.
  std::set<std::string> paths_of_parts() const {
    const JsonField manifest(manifest_, "manifest");
    std::set<std::string> paths{path_of_blob(sound_digest(manifest["config"]))};
    for (const JsonField& layer : manifest["layers"].elements()) {
      paths.insert(path_of_blob(sound_digest(layer)));
    }
    return paths;
  }

  std::size_t images() const { return images_; }

  Labels labels() const {
    const JsonField manifest(manifest_, "manifest");
    const Json json = document("the configuration", blob(manifest["config"], kLargestDocument));
    const JsonField config(json, "configuration");
    Labels labels;
    if (!config.has("config") || !config["config"].has("Labels")) return labels;
    if (config["config"]["Labels"].is_null()) return labels;
    for (const auto& [name, value] : config["config"]["Labels"].members()) {
      labels[name] = value.text();
    }
    return labels;
  }

  Files files() const {
    Files all;
    std::set<std::string> seen;
    for (const JsonField& layer : JsonField(manifest_, "manifest")["layers"].elements()) {
      const std::string name = "the layer " + printable(layer["digest"].line());
      // Each layer has its own allowance for expanding.
      constexpr std::size_t kMostLayers = 16;
      if (!seen.insert(name).second) fail("it lists {} twice", name);
      if (seen.size() > kMostLayers) fail("it has over {} layers", kMostLayers);
      const std::string bytes = blob(layer, kLargestBlob);
      Files own = in_part(name, [&] { return read_archive(bytes); });
      all.merge(own);
      if (!own.empty()) fail("two layers hold {}", in_quotes(own.begin()->first));
    }
    return all;
  }

 private:
  static Json document(const std::string& name, const std::string& text) {
    return in_part(name, [&] { return parse_json(text, "part of an image"); });
  }

  static void require_schema(const JsonField& field) {
    const std::int64_t version = field["schemaVersion"].whole_number(1);
    if (version != 2) fail("the schema is of version {}, and Dojo reads version 2", version);
  }

  void read_manifest(const JsonField& descriptor) {
    manifest_ = document("the manifest", blob(descriptor, kLargestDocument));
    require_schema(JsonField(manifest_, "manifest"));
  }

  bool is_taken(const JsonField& descriptor, const Acceptance& accept) {
    try {
      read_manifest(descriptor);
      accept(labels());
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// An entry of an index may be an index itself, as containerd and `docker buildx` write them.
  void list_images(const JsonField& index, const std::string& wanted, bool is_tagged,
                   Catalogue& catalogue) {
    constexpr std::size_t kMostIndices = 256;
    if (indices_.size() > kMostIndices) fail("it has over {} indices", kMostIndices);
    require_schema(index);
    for (const JsonField& entry : index["manifests"].elements()) {
      const std::string tag = annotation_of(entry, kTagKey);
      if (!tag.empty()) catalogue.tags.push_back(in_quotes(tag));
      const bool matches = is_tagged || tag == wanted;
      if (is_index(entry)) {
        indices_.push_back(document("an inner index", blob(entry, kLargestDocument)));
        list_images(JsonField(indices_.back(), "inner index"), wanted, matches, catalogue);
      } else {
        catalogue.all.emplace(entry["digest"].line(), entry);
        if (matches) catalogue.tagged.emplace(entry["digest"].line(), entry);
      }
    }
  }

  std::map<std::string, JsonField> images_tagged(const JsonField& index, const std::string& tag) {
    const std::string wanted = tag.empty() ? "latest" : tag;
    Catalogue catalogue;
    list_images(index, wanted, false, catalogue);
    const std::size_t entries = index["manifests"].elements().size();
    images_ = std::max(entries, catalogue.all.size());
    if (!catalogue.tagged.empty()) return catalogue.tagged;
    const std::vector<std::string>& tags = catalogue.tags;
    if (wanted == "latest" && entries == 1 && (tags.size() <= 1 || catalogue.all.size() == 1))
      return catalogue.all;
    fail("none of its images is tagged {}; {}", in_quotes(wanted),
         tags.empty() ? "copy the one that you want to oci:FOLDER:latest"
                      : "name one as BUNDLE:TAG, where the tags are " + listed(tags));
  }

  /// A tar may have been made of the folder, and not of its content.
  static Files without_top_folder(Files files) {
    if (files.empty() || files.contains("oci-layout")) return files;
    const std::string top = files.begin()->first.substr(0, files.begin()->first.find('/') + 1);
    Files inner;
    for (auto& [path, content] : files) {
      if (path.starts_with(top)) inner[path.substr(top.size())] = std::move(content);
    }
    return inner;
  }

  bool has(const std::string& name) const {
    std::error_code absent;
    return archived_ ? archived_->contains(name) : fs::is_regular_file(place_ / name, absent);
  }

  std::string file(const std::string& name, std::size_t limit) const {
    if (!has(name)) fail("{} is missing", name);
    return archived_ ? archived_->at(name) : read_file(place_ / name, limit);
  }

  static std::string sound_digest(const JsonField& descriptor) {
    std::string digest = descriptor["digest"].line();
    const bool is_sound =
        digest.starts_with(kAlgorithm) && digest.size() == kAlgorithm.size() + 64 &&
        digest.find_first_not_of("0123456789abcdef", kAlgorithm.size()) == std::string::npos;
    descriptor["digest"].expect(is_sound, "sha256: and 64 hexadecimal digits");
    return digest;
  }

  std::string blob(const JsonField& descriptor, std::size_t limit) const {
    const std::string digest = sound_digest(descriptor);
    const std::string path = path_of_blob(digest);
    if (!has(path)) fail("the blob {} is missing", digest);
    const std::int64_t size = descriptor["size"].whole_number(0);
    const std::size_t stored =
        archived_ ? archived_->at(path).size() : fs::file_size(place_ / path);
    if (std::cmp_not_equal(stored, size))
      fail("the blob {} does not match its digest: it has {} bytes, not {}", digest, stored, size);
    std::string bytes = file(path, limit);
    if (const std::string found = digest_of(bytes); found != digest)
      fail("the blob {} does not match its digest: its content has {}", digest, found);
    return bytes;
  }

  fs::path place_;
  std::optional<Files> archived_;
  /// Descriptors refer into these.
  std::list<Json> indices_;
  Json manifest_;
  std::size_t images_ = 0;
};

/// The blobs of the one image that a folder holds, if it does. Whatever else lies there is kept.
std::set<std::string> blobs_of_earlier_image(const fs::path& directory) {
  try {
    LayoutReader reader(directory);
    const std::string digest = reader.choose("");
    std::set<std::string> paths = reader.paths_of_parts();
    paths.insert(path_of_blob(digest));
    return paths;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, 32> sum{};
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), nullptr, EVP_sha256(), nullptr) != 1)
    fail("OpenSSL cannot compute SHA-256");
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

Written write_image(const std::vector<Files>& layers, const Labels& labels,
                    const fs::path& directory) {
  StagedDirectory staged(directory);
  const fs::path& layout = staged.path();
  make_directories(layout / "blobs/sha256");
  Written written;
  Json descriptors = Json::array();
  Json contents = Json::array();
  for (const Files& files : layers) {
    const std::string tar = to_tar(files);
    contents.push_back(digest_of(tar));
    descriptors.push_back(write_blob(layout, kLayerType, gzipped(tar)));
    written.layers.push_back(path_of_blob(descriptors.back()["digest"]));
  }
  const Json config{{"architecture", "unknown"},
                    {"os", "unknown"},
                    {"config", {{"Labels", labels}}},
                    {"rootfs", {{"type", "layers"}, {"diff_ids", contents}}}};
  const Json manifest{{"schemaVersion", 2},
                      {"mediaType", kManifestType},
                      {"config", write_blob(layout, kConfigType, json_text(config))},
                      {"layers", descriptors}};
  Json image = write_blob(layout, kManifestType, json_text(manifest));
  image["annotations"] = {{kTagKey, "latest"}};
  const Json index{
      {"schemaVersion", 2}, {"mediaType", kIndexType}, {"manifests", Json::array({image})}};
  write_file(layout / "index.json", json_text(index));
  write_file(layout / "oci-layout", json_text({{"imageLayoutVersion", kLayoutVersion}}));
  written.digest = image["digest"];
  std::set<std::string> replaced = blobs_of_earlier_image(directory);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(layout)) {
    if (!entry.is_regular_file()) continue;
    written.bytes += entry.file_size();
    replaced.insert(entry.path().lexically_relative(layout));
  }
  staged.commit(replaced);
  return written;
}

Labels read_labels(const fs::path& directory) {
  LayoutReader reader(directory);
  reader.choose("");
  if (reader.images() > 1) fail("it holds several images");
  return reader.labels();
}

Image read_image(const std::string& place, const std::function<void(const Labels&)>& accept) {
  std::error_code absent;
  const std::size_t colon = fs::exists(place, absent) ? std::string::npos : place.rfind(':');
  const bool has_tag = colon != std::string::npos && fs::exists(place.substr(0, colon), absent);
  LayoutReader reader(has_tag ? place.substr(0, colon) : place);
  const std::string digest = reader.choose(has_tag ? place.substr(colon + 1) : "", accept);
  accept(reader.labels());
  return {digest, reader.files()};
}

}  // namespace dojo::oci
