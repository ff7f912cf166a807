#pragma once

#include "apps/checkpoint/checkpoint.h"
#include "apps/checkpoint/hub/remote.h"

namespace dojo::checkpoint::hub {

/// Fills `blob`.incomplete from where an earlier try stopped, checks its size and any SHA-256, and
/// renames it to `blob`. The caller holds the blob's lock.
void download(const RemoteFile& remote, const std::filesystem::path& blob,
              const Progress& progress);

}  // namespace dojo::checkpoint::hub
