#include "bundle/record.h"

#include "support/files.h"
#include "support/staged_directory.h"

namespace dojo::bundle {
namespace {

constexpr const char* kRecordFormat = "dojo deployment";
constexpr std::int64_t kRecordVersion = 1;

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
  write_file(directory / kRecordName, json_text(record, 1) + '\n');
}

Names files_of_earlier_deployment(const std::filesystem::path& directory) {
  StagedDirectory::check_destination(directory);
  std::error_code absent;
  if (!std::filesystem::exists(directory, absent) || std::filesystem::is_empty(directory, absent))
    return {};
  const std::filesystem::path path = directory / kRecordName;
  if (!std::filesystem::exists(path, absent))
    fail("{} holds files and is no deployment; name a new or empty folder", directory.string());
  try {
    const Json json = parse_json(read_file(path), "a record of a deployment");
    const JsonField record(json, "");
    record["format"].expect(record["format"].line() == kRecordFormat, kRecordFormat);
    record["version"].whole_number(1, kRecordVersion);
    const std::vector<std::string> files = record["files"].lines();
    return {files.begin(), files.end()};
  } catch (const Error& error) {
    fail("cannot tell which files are the earlier deployment's: {}: {}", path.string(),
         error.what());
  }
}

}  // namespace dojo::bundle
