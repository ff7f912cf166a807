// deployment.json: what was chosen, and which of a folder's files are Dojo's to replace.
#pragma once

#include "driver/bundle/deploy.h"
#include "support/json.h"

namespace dojo::bundle {

inline constexpr const char* kRecordName = "deployment.json";

Json deployment_json(const Deployment& deployment);
void write_record(const Deployment& deployment, const std::filesystem::path& directory);

/// What a deployment of the `coming` files replaces in a folder: those of the earlier deployment
/// that are still Dojo's, and any in their way. Unless it is forced, it fails on a folder that is
/// no deployment, and on a file in the way that Dojo did not write.
Names files_to_replace(const std::filesystem::path& directory, const Names& coming,
                       const Force& force);

}  // namespace dojo::bundle
