#include "driver/bundle/record.h"

#include "support/files.h"
#include "support/hash.h"
#include "support/staged_directory.h"

namespace dojo::bundle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecordFormat = "dojo deployment";
constexpr std::int64_t kRecordVersion = 1;

bool is_library_file(const fs::path& file) {
  static const std::map<fs::path, FileKind> kKinds{
      {".h", FileKind::CText},           {".c", FileKind::CText},
      {".cu", FileKind::CText},          {".so", FileKind::Binary},
      {".weights", FileKind::Weights},   {".dojo", FileKind::Optimised},
      {".schedule", FileKind::Optimised}};
  const auto kind = kKinds.find(file.extension());
  return kind != kKinds.end() && is_replaceable(file, kind->second);
}

/// The user may have put something else under a name that the record lists.
bool is_still_deployed(const JsonField& record, const fs::path& directory,
                       const std::string& name) {
  const fs::path file = directory / name;
  std::error_code absent;
  if (!fs::is_regular_file(fs::symlink_status(file, absent))) return false;
  if (name == kRecordName || is_library_file(file)) return true;
  if (!record.has("checksums")) return record["kind"].line() == "source";
  return record["checksums"].has(name) &&
         record["checksums"][name].line() == content_hash(read_file(file));
}

Names files_in_record(const fs::path& directory) {
  const Json json = parse_json(read_file(directory / kRecordName), "a record of a deployment");
  const JsonField record(json, "");
  record["format"].expect(record["format"].line() == kRecordFormat, kRecordFormat);
  record["version"].whole_number(1, kRecordVersion);
  Names files;
  for (const std::string& name : record["files"].lines()) {
    if (is_still_deployed(record, directory, name)) files.insert(name);
  }
  return files;
}

Names files_of_earlier_deployment(const fs::path& directory, const Force& force) {
  std::error_code absent;
  if (!fs::exists(directory, absent) || fs::is_empty(directory, absent)) return {};
  try {
    return files_in_record(directory);
  } catch (const Error& error) {
    if (force.is_given) return {};
    const fs::path path = directory / kRecordName;
    if (!fs::exists(path, absent)) {
      fail(
          "{} holds files and is no deployment; name a new or empty folder, or deploy among them "
          "with {}",
          directory.string(), force.spelling);
    }
    fail("cannot tell which files are the earlier deployment's: {}: {}; replace it with {}",
         path.string(), error.what(), force.spelling);
  }
}

}  // namespace

Json deployment_json(const Deployment& deployment) {
  Json json{{"kind", deployment.kind == Kind::Ir ? "ir" : "source"},
            {"digest", deployment.digest},
            {"processor", deployment.processor},
            {"target", deployment.target},
            {"threads", deployment.threads},
            {"reason", deployment.reason},
            {"libraries", Json::array()},
            {"files", deployment.files},
            {"warnings", deployment.warnings}};
  for (const DeployedLibrary& library : deployment.libraries) {
    Json schedules = Json::array();
    for (const PickedKernels& picked : library.schedules) {
      schedules.push_back({{"origin", origin_name(picked.origin)},
                           {"reason", picked.reason},
                           {"kernels", picked.count}});
    }
    json["libraries"].push_back({{"name", library.name},
                                 {"schedules", schedules},
                                 {"check", library.check},
                                 {"vectors", library.vectors},
                                 {"moves", library.moves}});
  }
  return json;
}

void write_record(const Deployment& deployment, const std::filesystem::path& directory) {
  Json record{{"format", kRecordFormat}, {"version", kRecordVersion}};
  record.update(deployment_json(deployment));
  // Of the files that bear no mark of Dojo's.
  record["checksums"] = Json::object();
  for (const std::string& name : deployment.files) {
    if (name != kRecordName && !is_library_file(directory / name))
      record["checksums"][name] = content_hash(read_file(directory / name));
  }
  write_file(directory / kRecordName, json_text(record, 1) + '\n');
}

Names files_to_replace(const fs::path& directory, const Names& coming, const Force& force) {
  StagedDirectory::check_destination(directory);
  Names replaced = files_of_earlier_deployment(directory, force);
  for (const std::string& name : coming) {
    const fs::path file = directory / name;
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(file, absent);
    if (!fs::exists(status) || replaced.contains(name)) continue;
    if (fs::is_directory(status)) fail("cannot write {}: it is a directory", file.string());
    const bool is_own = fs::is_regular_file(status) && is_library_file(file);
    if (!is_own && !force.is_given) refuse_to_replace(file, force);
    replaced.insert(name);
  }
  return replaced;
}

}  // namespace dojo::bundle
