#pragma once

#include <string>

#include "tune/search/search.h"

namespace dojo {

/// Tells of a search on standard error: in one line that it rewrites on a terminal, and elsewhere
/// in about ten lines.
class ProgressLine {
 public:
  ProgressLine(std::string name, double budget_seconds, bool only_on_terminal);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  bool is_due(double seconds) const { return !is_quiet_ && seconds >= next_seconds_; }
  void show(const search::Report& report);

 private:
  std::string name_;
  double budget_seconds_;
  bool is_terminal_;
  bool is_quiet_;
  double next_seconds_ = 0;
};

}  // namespace dojo
