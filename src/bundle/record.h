// deployment.json: what was chosen, and which of a folder's files are Dojo's to replace.
#pragma once

#include "bundle/deploy.h"
#include "support/json.h"

namespace dojo::bundle {

inline constexpr const char* kRecordName = "deployment.json";

Json deployment_json(const Deployment& deployment);
void write_record(const Deployment& deployment, const std::filesystem::path& directory);

/// Fails unless the folder is new, empty or an earlier deployment.
Names files_of_earlier_deployment(const std::filesystem::path& directory);

}  // namespace dojo::bundle
