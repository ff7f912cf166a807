#include "cli/report.h"

#include <cstdio>

#include "run/timing.h"

namespace dojo::cli {

std::string duration_text(double seconds) {
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return fmt::format("{:.3g} ns", seconds * 1e9);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "dojo: warning: {}\n", warning);
  }
}

Build build_and_tell(const Source& source, const Options& options) {
  const Stopwatch stopwatch;
  Build built = build(source, options);
  const std::string& check = built.artifacts.check;
  fmt::print(stderr, "{}: {} for {} with {} thread{} in {}; {}\n", built.name,
             built.cached ? "found in the cache" : "built", built.target.name, built.target.threads,
             built.target.threads == 1 ? "" : "s", duration_text(stopwatch.seconds()),
             check.empty() ? "unchecked" : check);
  warn(built.artifacts.warnings);
  return built;
}

}  // namespace dojo::cli
