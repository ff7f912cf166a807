#include "apps/training/train.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "cli/tune.h"

namespace dojo::cli {
namespace {

/// On a terminal each line takes the place of the last, but for those with a validation.
class TrainingProgress {
 public:
  explicit TrainingProgress(const training::Recipe& recipe) : recipe_(recipe) {}
  TrainingProgress(const TrainingProgress&) = delete;
  TrainingProgress& operator=(const TrainingProgress&) = delete;
  ~TrainingProgress() {
    if (is_line_open_) std::fputc('\n', stderr);
  }

  void show(const training::Outcome& outcome) {
    const training::History& history = outcome.history;
    const auto validation = history.validation_losses.find(history.steps());
    const bool stays = validation != history.validation_losses.end();
    const bool is_first = outcome.step_seconds.size() == 1;
    if (!stays && !is_first && since_line_.seconds() < (is_terminal_ ? 0.2 : 10)) return;
    since_line_ = {};
    std::string line = fmt::format("step {} of {}: loss {:.4f}", history.steps(), recipe_.steps,
                                   history.losses.back());
    if (stays) line += fmt::format(", validation {:.4f}", validation->second);
    if (stays && outcome.samples_validation && history.steps() < recipe_.steps)
      line += " on a sample";
    line += fmt::format(", {:.0f} tokens/s", outcome.tokens_per_second);
    const std::int64_t tokens = (recipe_.steps - history.steps()) * recipe_.batch * recipe_.context;
    if (tokens > 0)
      line += ", " + time_left(static_cast<double>(tokens) / outcome.tokens_per_second);
    is_line_open_ = is_terminal_ && !stays;
    fmt::print(stderr, "{}{}{}", is_terminal_ ? "\r\033[K" : "", line, is_line_open_ ? "" : "\n");
  }

 private:
  static std::string time_left(double seconds) {
    if (seconds < 100) return fmt::format("{:.0f} s left", seconds);
    if (seconds < 6000) return fmt::format("{:.0f} min left", seconds / 60);
    return fmt::format("{:.1f} h left", seconds / 3600);
  }

  const training::Recipe& recipe_;
  bool is_terminal_ = ::isatty(STDERR_FILENO) != 0;
  bool is_line_open_ = false;
  Stopwatch since_line_;
};

}  // namespace

void train_command(const Invocation& invocation, const training::Recipe& flags) {
  training::Recipe recipe = flags;
  recipe.model = invocation.files.front();
  recipe.options = invocation.options;
  recipe.force = invocation.force.is_given;
  TrainingProgress progress(recipe);
  const training::Outcome outcome = training::train(
      recipe, {.tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); },
               .on_step = [&](const training::Outcome& so_far) { progress.show(so_far); },
               .watch_for_stop = catch_signals});
  if (invocation.json) return print_training_json(outcome, recipe.folder);
  fmt::print("validation loss {:.4f} after {} steps\n{}\n",
             outcome.history.validation_losses.rbegin()->second, outcome.history.steps(),
             recipe.folder.string());
}

}  // namespace dojo::cli
