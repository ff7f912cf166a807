#include "driver/tune/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/process.h"

namespace dojo {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

/// A line that wrapped could not be rewritten.
std::size_t terminal_columns() {
  winsize size{};
  const bool is_known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return is_known ? size.ws_col - 1 : std::string::npos;
}

}  // namespace

ProgressLine::ProgressLine(std::string name, double budget_seconds, bool only_on_terminal)
    : name_(std::move(name)),
      budget_seconds_(budget_seconds),
      is_terminal_(::isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb"),
      is_quiet_(only_on_terminal && !is_terminal_) {}

ProgressLine::~ProgressLine() {
  if (is_terminal_) std::fputs(kEraseLine, stderr);
}

void ProgressLine::show(const search::Report& report) {
  constexpr double kTerminalPeriod = 0.5;
  if (!is_due(report.seconds)) return;
  next_seconds_ =
      report.seconds + (is_terminal_ ? kTerminalPeriod : std::max(budget_seconds_ / 10, 1.0));
  std::string line = fmt::format("{}: {:.0f} of {:g} s, {} timed", name_, report.seconds,
                                 budget_seconds_, report.timed);
  if (!report.faults.empty()) line += fmt::format(", {} failed", report.faults.size());
  if (report.best) {
    line += fmt::format(", {:.2f} times the expert's speed",
                        report.best->expert_seconds / report.best->seconds);
  }
  line = is_terminal_ ? kEraseLine + line.substr(0, terminal_columns()) : line + '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace dojo
