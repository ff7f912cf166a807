#include "cli/report.h"

#include <algorithm>
#include <cstdio>

#include "backend/run/timing.h"
#include "driver/build/library_files.h"

namespace dojo::cli {
namespace {

const char* whose(Origin origin) {
  switch (origin) {
    case Origin::Expert: return "the expert's";
    case Origin::Store: return "the tuned";
    case Origin::Given: return "the given";
    case Origin::Bundle: return "the bundle's";
  }
  internal_error("unknown origin");
}

}  // namespace

std::string duration_text(double seconds) {
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  if (seconds >= 0.9995e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds >= 0.9995e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return fmt::format("{:.3g} ns", seconds * 1e9);
}

std::string megabytes(std::size_t bytes) {
  if (bytes < 1'000'000) return fmt::format("{:.1f} kB", static_cast<double>(bytes) / 1e3);
  if (bytes >= 1'000'000'000) return fmt::format("{:.2f} GB", static_cast<double>(bytes) / 1e9);
  return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "dojo: warning: {}\n", warning);
  }
}

void print_table(const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (column < text_columns && column + 1 == row.size()) {
        fmt::print("{}", row[column]);
      } else if (column < text_columns) {
        fmt::print("{:<{}}", row[column], widths[column]);
      } else {
        fmt::print("{:>{}}", row[column], widths[column]);
      }
      fmt::print("{}", column + 1 == row.size() ? "\n" : "  ");
    }
  }
}

void tell_of_build(const Build& built, double seconds) {
  const std::string& check = built.artifacts.check;
  const int count = built.target.threads;
  const std::string threads =
      built.target.is_gpu() ? "" : fmt::format(" with {} thread{}", count, count == 1 ? "" : "s");
  fmt::print(stderr, "{}: {} for {}{} in {}; {} schedule; {}\n", built.name,
             built.cached ? "found in the cache" : "built", built.target.name, threads,
             duration_text(seconds), whose(built.origin), check.empty() ? "unchecked" : check);
  warn(built.artifacts.warnings);
}

void print_files(const Build& built, const std::vector<std::filesystem::path>& files) {
  if (files.empty()) return;
  for (const std::filesystem::path& file : files) {
    fmt::print("{}\n", file.string());
  }
  if (!built.has_schedule) return;
  fmt::print("{}\n", schedule_path(built, files.front().parent_path()).string());
}

Build build_and_tell(const Source& source, const BuildOptions& options,
                     const std::string& schedule_file) {
  const Stopwatch stopwatch;
  Build built = schedule_file.empty() ? build(source, options)
                                      : build(source, options, read_source(schedule_file));
  tell_of_build(built, stopwatch.seconds());
  return built;
}

}  // namespace dojo::cli
