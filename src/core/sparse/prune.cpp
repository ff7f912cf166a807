#include "core/sparse/prune.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dojo::sparse {
namespace {

std::int64_t kept_count(const Mask& mask, double sparsity) {
  const std::int64_t all = std::ssize(mask.live);
  const std::int64_t kept = std::llround((1 - sparsity) * static_cast<double>(all));
  return std::min(std::max<std::int64_t>(kept, 1), all);
}

/// Makes live the `count` dead blocks that score highest. A NaN comes first, so it is not hidden.
void revive_best(const std::vector<double>& scores, std::int64_t count, Mask& mask) {
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t block = 0; block < scores.size(); ++block) {
    if (mask.live[block] == 0)
      ranking.emplace_back(std::isnan(scores[block]) ? -HUGE_VAL : -scores[block], block);
  }
  std::ranges::sort(ranking);
  for (std::int64_t rank = 0; rank < count; ++rank) {
    mask.live[ranking[rank].second] = 1;
  }
}

double progress_at(const Regimen& regimen, std::int64_t step) {
  if (step >= regimen.end) return 1;
  if (step <= regimen.start) return 0;
  return static_cast<double>(step - regimen.start) /
         static_cast<double>(regimen.end - regimen.start);
}

}  // namespace

Mask largest_blocks(const Matrix& weights, BlockShape block, double sparsity) {
  Mask mask(weights, block);
  revive_best(mean_squares(weights, block), kept_count(mask, sparsity), mask);
  return mask;
}

bool Regimen::refreshes_after(std::int64_t step) const {
  return step == end || (step > start && step < end && (step - start) % every == 0);
}

double Regimen::sparsity_at(std::int64_t step) const {
  return sparsity * (1 - std::pow(1 - progress_at(*this, step), 3));
}

double Regimen::regrowth_at(std::int64_t step) const {
  return regrowth * (1 + std::cos(std::numbers::pi * progress_at(*this, step))) / 2;
}

Mask refreshed_blocks(const Matrix& weights, const Matrix& gradient, BlockShape block,
                      const Regimen& regimen, std::int64_t step) {
  Mask mask(weights, block);
  const std::int64_t kept = kept_count(mask, regimen.sparsity_at(step));
  // While few blocks are dead, a swap of more than that many would only prune by gradient.
  const auto swappable = static_cast<double>(std::min(kept, std::ssize(mask.live) - kept));
  const std::int64_t grown = std::llround(regimen.regrowth_at(step) * swappable);
  revive_best(mean_squares(weights, block), kept - grown, mask);
  revive_best(mean_squares(gradient, block), grown, mask);
  return mask;
}

}  // namespace dojo::sparse
