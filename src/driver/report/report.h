// The page that `dojo explain` writes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/work.h"
#include "tune/store/store.h"

namespace dojo {

/// Seconds for one call, and what the machine allows.
struct Speeds {
  double seconds = 0;
  std::optional<double> plain_seconds;
  /// Absent if the schedule is the expert's own.
  std::optional<double> expert_seconds;
  Work work;
  double operations_per_second = 0;
  double bytes_per_second = 0;

  double bytes() const { return work.bytes_read + work.bytes_written; }
  double compute_seconds() const;
  double memory_seconds() const;
  double least_seconds() const;
};

struct Explanation {
  std::string name;
  std::string file;
  /// The file's text, comments and all.
  std::string source;
  /// As it was read, with no move played.
  Program program;
  Schedule schedule;
  /// Whose schedule it is, as in `the expert's`.
  std::string author;
  /// Those at which it was timed, the fixed ones too.
  Sizes sizes;
  Target target;
  std::string processor;
  /// What the check showed; empty if there was none.
  std::string check;
  /// Absent if this processor cannot run the target.
  std::optional<Speeds> speeds;
  std::vector<Measurement> history;
  std::vector<std::string> warnings;
};

/// One HTML document, with no script and nothing to fetch.
std::string render_page(const Explanation& explanation);

}  // namespace dojo
