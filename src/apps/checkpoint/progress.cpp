#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "apps/checkpoint/checkpoint.h"
#include "apps/checkpoint/hub/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

/// One line that is rewritten in a terminal; in a log, a line now and then.
class ProgressPrinter {
 public:
  void operator()(const std::string& file, std::int64_t done, std::int64_t total) {
    constexpr double kMegabyte = 1e6;
    const auto interval = std::chrono::milliseconds(is_terminal_ ? 100 : 10'000);
    const auto now = std::chrono::steady_clock::now();
    const bool is_done = done == total;
    const bool is_small = static_cast<double>(total) < kMegabyte;
    if (is_small || (file == file_ && !is_done && now - printed_ < interval)) return;
    file_ = file;
    printed_ = now;
    const std::string line =
        fmt::format("{}downloading {}: {:.1f} of {:.1f} MB{}", is_terminal_ ? "\r" : "",
                    printable(file), static_cast<double>(done) / kMegabyte,
                    static_cast<double>(total) / kMegabyte, is_done || !is_terminal_ ? "\n" : "");
    std::fputs(line.c_str(), stderr);
  }

 private:
  bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::string file_;
  std::chrono::steady_clock::time_point printed_;
};

}  // namespace

Progress progress_on_stderr() {
  if (hub::is_set("HF_HUB_DISABLE_PROGRESS_BARS")) return {};
  return ProgressPrinter();
}

}  // namespace dojo::checkpoint
