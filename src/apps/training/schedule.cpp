#include "apps/training/schedule.h"

#include <algorithm>

#include "apps/training/optimisers.h"
#include "support/error.h"

namespace dojo::training {
namespace {

/// It moves each element about as far, so a wider matrix wants less.
double usual_adamw_rate(std::int64_t width) {
  constexpr double kMostRate = 0.003;
  constexpr double kWidestAtThat = 128;
  return kMostRate * std::min(1.0, kWidestAtThat / static_cast<double>(width));
}

PruningCourse pruning_of(const Recipe& recipe) {
  constexpr std::int64_t kFewestRefreshes = 20;
  PruningCourse course{.sparsity = recipe.sparsity,
                       .start = recipe.steps / 10,
                       .block_rows = recipe.block_rows,
                       .block_columns = recipe.block_columns};
  course.end = std::max(recipe.steps * 6 / 10, course.start + 1);
  course.every =
      std::clamp<std::int64_t>((course.end - course.start) / kFewestRefreshes, 1, course.every);
  return course;
}

}  // namespace

Schedule::Schedule(const Recipe& recipe, const language::Architecture& architecture,
                   bool is_pretrained)
    : steps(recipe.steps),
      warmup_steps(recipe.warmup_steps.value_or(steps / 20)),
      decay_steps(recipe.decay_steps.value_or(steps / 5)) {
  constexpr double kShareForFineTuning = 0.1;
  constexpr std::int64_t kMostUsualTokens = std::int64_t{1} << 20;
  constexpr std::int64_t kFewestStepsBetween = 10;
  const double adamw_rate = usual_adamw_rate(architecture.width);
  const double own_rate = optimiser_named(recipe.optimiser).rate;
  const double usual = own_rate > 0 ? own_rate : adamw_rate;
  rate = recipe.rate.value_or(is_pretrained ? kShareForFineTuning * usual : usual);
  outer_rate = rate * (adamw_rate / usual);

  const std::int64_t rows = recipe.batch * recipe.context;
  validate_every =
      recipe.validate_every > 0 ? recipe.validate_every : std::max(steps / 10, kFewestStepsBetween);
  validation_tokens = recipe.validation_tokens > 0
                          ? recipe.validation_tokens
                          : std::max(std::min(steps / 10 * rows, kMostUsualTokens), 4 * rows);
  const bool needs_all = recipe.stop_at || recipe.validation_tokens > 0;
  interim_tokens = needs_all ? validation_tokens : std::max(validation_tokens / 5, rows);
  if (recipe.sparsity > 0) pruning = pruning_of(recipe);
}

double Schedule::share_after(std::int64_t done) const {
  const auto ramp = [](std::int64_t part, std::int64_t whole) {
    return part < whole ? static_cast<double>(part) / static_cast<double>(whole) : 1;
  };
  return std::min(ramp(done + 1, warmup_steps), ramp(steps - done, decay_steps));
}

}  // namespace dojo::training
