// Asking the hub about a file.
#pragma once

#include "apps/checkpoint/hub/request.h"
#include "support/error.h"

namespace dojo::checkpoint::hub {

/// The hub could not be reached, or would not answer.
class Unavailable : public Error {
 public:
  using Error::Error;
};

struct RemoteFile {
  std::string name;
  std::string url;
  std::string commit;
  /// Of a large file, its SHA-256.
  std::string etag;
  std::int64_t size = 0;
};

/// Nothing if that revision has no such file.
std::optional<RemoteFile> look_up(const std::string& repository, const std::string& revision,
                                  const std::string& file);

/// Waits before another try. False if there have been too many, or another would fail too.
bool wait_to_retry(const Response& response, int failures);
/// Why it failed. It quotes nothing from the server, which knows the token.
std::string cause_of(const Response& response);

}  // namespace dojo::checkpoint::hub
