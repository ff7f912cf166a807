#include "cli/play/rescue.h"

#include <unistd.h>

#include <ctime>

#include "frontend/notation/schedule_file.h"
#include "support/files.h"
#include "tune/store/machine.h"

namespace dojo::cli {

Rescue::Rescue(const std::string& kernel, Schedule saved) : saved_(std::move(saved)) {
  constexpr std::size_t kLongestName = 100;
  const std::string name =
      fmt::format("{}-{}-{}.schedule", kernel.size() > kLongestName ? "kernel" : kernel,
                  std::time(nullptr), ::getpid());
  if (const auto directory = cache_directory()) file_ = *directory / "unsaved" / name;
}

void Rescue::keep(const Schedule& schedule) {
  unsaved_ = schedule == saved_ ? Schedule() : schedule;
  is_written_ = false;
  if (file_.empty()) return;
  if (unsaved_.empty()) {
    std::error_code absent;
    std::filesystem::remove(file_, absent);
    return;
  }
  try {
    make_directories(file_.parent_path());
    write_file(file_, to_schedule_text(unsaved_));
    is_written_ = true;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the parting words then list the moves.
  }
}

void Rescue::note_saved(const Schedule& schedule) {
  saved_ = schedule;
  keep(schedule);
}

std::optional<std::string> Rescue::parting_words() const {
  if (unsaved_.empty()) return std::nullopt;
  if (is_written_) return "the moves were not saved; to go on, add --schedule " + file_.string();
  std::string text = to_schedule_text(unsaved_);
  text.pop_back();
  return "the moves were not saved, so here they are:\n" + text;
}

}  // namespace dojo::cli
