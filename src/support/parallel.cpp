#include "support/parallel.h"

#include <atomic>
#include <future>
#include <vector>

#include "support/interruption.h"

namespace dojo {

void share_jobs(std::size_t jobs, std::size_t threads,
                const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> is_interrupted = false;
  std::vector<std::exception_ptr> failures(jobs);
  const auto take_jobs = [&](std::size_t thread) {
    for (std::size_t job = next++; job < jobs; job = next++) {
      try {
        work(job, thread);
      } catch (const std::exception&) {
        failures[job] = std::current_exception();
        next = jobs;
      }
    }
  };
  std::vector<std::future<void>> helpers;
  try {
    for (std::size_t thread = 1; thread < std::min(threads, jobs); ++thread) {
      // A thread that cannot be started is deferred, and the others do its share.
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, [&, thread] {
        const InterruptionScope scope([&] { return is_interrupted.load(); });
        take_jobs(thread);
      }));
    }
    take_jobs(0);
    for (const std::future<void>& helper : helpers) {
      while (helper.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
        throw_if_interrupted();
      }
    }
  } catch (...) {
    next = jobs;
    is_interrupted = true;
    throw;
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace dojo
