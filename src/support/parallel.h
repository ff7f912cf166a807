// Shares independent jobs among a few threads.
#pragma once

#include <cstddef>
#include <functional>

namespace dojo {

/// Calls `work(job, thread)` for each job below `jobs`; the caller is thread 0. Once a call throws,
/// no more are started, and the earliest job's exception is passed on.
void share_jobs(std::size_t jobs, std::size_t threads,
                const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace dojo
