#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/moves/move.h"

namespace dojo::cli {

/// Keeps a session's unsaved moves in the cache directory, so that they outlive it however it ends.
class Rescue {
 public:
  Rescue(const std::string& kernel, Schedule saved);

  /// After every change.
  void keep(const Schedule& schedule);
  void note_saved(const Schedule& schedule);
  /// Where the unsaved moves are, or else the moves themselves. Nothing if there are none.
  std::optional<std::string> parting_words() const;

 private:
  /// Empty if there is no cache directory.
  std::filesystem::path file_;
  Schedule saved_;
  Schedule unsaved_;
  bool is_written_ = false;
};

}  // namespace dojo::cli
