// The worker's own side.
#pragma once

#include <string_view>

namespace dojo::worker {

/// Does the jobs that come on standard input, a socket, until that closes. It has one thread, and
/// forks for each job. `fingerprint` is its caller's. Returns the program's status.
int serve(std::string_view fingerprint);

}  // namespace dojo::worker
