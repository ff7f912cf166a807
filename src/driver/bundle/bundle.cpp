#include "driver/bundle/bundle.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/emit/names.h"
#include "driver/bundle/contents.h"
#include "driver/bundle/manifest.h"
#include "support/staged_directory.h"
#include "support/text.h"

namespace dojo::bundle {
namespace {

/// Version 2 adds checkpoints. A bundle without one stays at 1, which more releases read.
constexpr std::int64_t kBundleVersion = 2;
constexpr const char* kBundleFormat = "dojo bundle";
constexpr const char* kManifestPath = "dojo.json";
constexpr const char* kVersionLabel = "dojo.bundle.version";

/// The part of the manifest that both kinds have.
Json manifest_for(const char* kind, const std::vector<PackedLibrary>& libraries,
                  const std::vector<std::string>& targets) {
  const auto has_checkpoint = [](const PackedLibrary& each) { return each.checkpoint.has_value(); };
  Json manifest{{"format", kBundleFormat},
                {"version", std::ranges::any_of(libraries, has_checkpoint) ? kBundleVersion : 1},
                {"kind", kind},
                {"targets", targets},
                {"libraries", Json::array()}};
  for (const PackedLibrary& library : libraries) {
    manifest["libraries"].push_back({{"name", library.name}, {"signature", library.signature}});
  }
  return manifest;
}

/// These show in a registry, with no layer fetched.
oci::Labels labels_for(const Json& manifest) {
  std::vector<std::string> names;
  for (const Json& library : manifest["libraries"]) {
    names.push_back(library["name"]);
  }
  const std::vector<std::string> targets = manifest["targets"];
  return {{kVersionLabel, manifest["version"].dump()},
          {"dojo.bundle.kind", manifest["kind"]},
          {"dojo.bundle.libraries", fmt::format("{}", fmt::join(names, ","))},
          {"dojo.bundle.targets", fmt::format("{}", fmt::join(targets, ","))}};
}

Json specialisable(const PackedLibrary& library) {
  Json instructions = Json::array();
  Json gpus = Json::array();
  for (const Target& target : built_in_targets()) {
    if (target.name != "host") (target.is_gpu() ? gpus : instructions).push_back(target.name);
  }
  return {{"instructions", instructions},
          {"gpu", gpus},
          {"threads", true},
          {"sizes", library.open_sizes}};
}

[[noreturn]] void refuse_version(const std::string& version) {
  fail("its format is of version {}, and this Dojo reads up to version {}; it needs a newer Dojo",
       printable(version), kBundleVersion);
}

void accept_labels(const oci::Labels& labels) {
  if (!labels.contains(kVersionLabel)) fail("it is an image, but `dojo pack` did not make it");
  const std::string& version = labels.at(kVersionLabel);
  if (version != "1" && version != std::to_string(kBundleVersion)) refuse_version(version);
}

Bundle bundle_in(oci::Image image) {
  Shelf shelf(image.files);
  const Json json = shelf.document(kManifestPath);
  const JsonField manifest(json, kManifestPath);
  manifest["format"].expect(manifest["format"].line() == kBundleFormat, kBundleFormat);
  const std::int64_t version = manifest["version"].whole_number(1);
  if (version > kBundleVersion) refuse_version(std::to_string(version));
  const std::string kind = manifest["kind"].line();
  manifest["kind"].expect(kind == "ir" || kind == "source", "ir or source");
  if (kind == "source") return {Kind::Source, image.digest, {}, std::move(image.files)};

  Bundle bundle{Kind::Ir, image.digest};
  Names names;
  for (const JsonField& field : manifest["libraries"].elements()) {
    PackedLibrary& library = bundle.libraries.emplace_back(library_in(field, shelf));
    // It becomes part of the names of files.
    emit::check_library_name(library.name);
    field["name"].expect(names.insert(library.name).second, "no other library's");
    library.open_sizes = field["specialisable"]["sizes"].lines();
  }
  manifest["libraries"].expect(!names.empty(), "a list of at least one");
  return bundle;
}

}  // namespace

void check_bundle_destination(const std::filesystem::path& directory, const Force& force) {
  StagedDirectory::check_destination(directory);
  if (force.is_given) return;
  std::error_code absent;
  if (!std::filesystem::exists(directory, absent) || std::filesystem::is_empty(directory, absent))
    return;
  try {
    if (oci::read_labels(directory).contains(kVersionLabel)) return;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message below covers it.
  }
  fail(
      "{} holds something other than one whole bundle; name a new folder, or write over it with {}",
      directory.string(), force.spelling);
}

oci::Written write_ir_bundle(const std::vector<PackedLibrary>& libraries,
                             const std::vector<std::string>& targets,
                             const std::filesystem::path& directory) {
  Contents contents;
  Json manifest = manifest_for("ir", libraries, targets);
  for (std::size_t number = 0; number < libraries.size(); ++number) {
    Json& entry = manifest["libraries"][number];
    entry["specialisable"] = specialisable(libraries[number]);
    entry.update(library_json(libraries[number], contents));
  }
  // The weights have a layer of their own, which a registry keeps when only schedules change.
  std::vector<oci::Files> layers(2);
  for (auto& [path, content] : contents.take_files()) {
    layers[path.starts_with(kWeightsFolder) ? 0 : 1][path] = std::move(content);
  }
  layers.back()[kManifestPath] = json_text(manifest, 1) + '\n';
  if (layers.front().empty()) layers.erase(layers.begin());
  return oci::write_image(layers, labels_for(manifest), directory);
}

oci::Written write_source_bundle(oci::Files files, const std::vector<PackedLibrary>& libraries,
                                 const std::vector<std::string>& targets,
                                 const std::filesystem::path& directory) {
  const Json manifest = manifest_for("source", libraries, targets);
  files[kManifestPath] = json_text(manifest, 1) + '\n';
  std::vector<oci::Files> layers;
  layers.push_back(std::move(files));
  return oci::write_image(layers, labels_for(manifest), directory);
}

Bundle read_bundle(const std::string& place) {
  try {
    return bundle_in(oci::read_image(place, accept_labels));
  } catch (const Error& error) {
    fail("cannot read the bundle {}: {}", place, error.what());
  }
}

}  // namespace dojo::bundle
