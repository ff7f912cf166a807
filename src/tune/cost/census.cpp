#include "tune/cost/census.h"

#include <algorithm>

#include "tune/cost/chance.h"

namespace dojo::cost {
namespace {

constexpr std::int64_t kUnknownExtent = 16;
/// An index on which inner bounds or conditions depend is tried at this many values, and its last.
constexpr std::int64_t kStrata = 4;
/// Past this many tries of one block, each further index is tried once.
constexpr std::int64_t kMostTries = 200;

/// Steps of a loop that are all alike.
struct Span {
  std::int64_t first = 0;
  std::int64_t steps = 0;
  /// The iterations in each.
  std::int64_t width = 1;
};

/// Whether lowering can tell how many iterations the last tile has.
bool has_known_tail(const Range& range, const Sizes& open_sizes) {
  const Index extent = range.extent();
  const Names variables = variables_of(extent);
  if (variables.empty()) return true;
  const auto cases = cases_of(extent);
  return cases && cases->kind == AtomKind::Min && variables.size() == 1 &&
         !open_sizes.contains(*variables.begin());
}

std::vector<Span> spans_of(const Region& region, std::int64_t extent, bool tail_is_known) {
  const Marks& marks = region.loop->marks;
  std::vector<Span> spans;
  std::int64_t done = 0;
  const auto take = [&](std::int64_t width) {
    if (width <= 0 || extent - done < width) return;
    spans.push_back({done, (extent - done) / width, width});
    done += spans.back().steps * width;
  };
  take(std::max(marks.vector, marks.interleave));
  if (!tail_is_known) {
    const bool is_register_tile = !region.children.empty();
    if (is_register_tile) take(marks.vector > 1 ? 2 * region.lanes : marks.interleave / 2);
    take(region.lanes);
  }
  take(extent - done);
  return spans;
}

class Census {
 public:
  Census(const Outline& outline, const Sizes& sizes) : outline_(outline), values_(sizes) {
    for (const Region* region : outline.regions) {
      if (region->branch) shaping_.merge(variables_of(region->branch->condition));
      if (!region->loop) continue;
      const Range& range = region->loop->range;
      shaping_.merge(variables_of(range.stop - range.start));
      if (region->loop->marks == Marks{} || has_known_tail(range, sizes))
        known_tails_.insert(region);
    }
  }

  void visit(Region& region, double times) {
    if (times <= 0) return;
    region.steps[tile_] += times;
    region.all_steps += times;
    for (Region& child : region.children) {
      if (child.loop) {
        run_loop(child, times);
      } else {
        visit(child, times * share_of_steps(child, values_, outline_));
      }
    }
  }

 private:
  void run_loop(Region& region, double times) {
    const std::int64_t extent = likely_extent(region.loop->range, values_);
    region.entries += times;
    region.iterations += times * static_cast<double>(extent);
    const bool was_masked = tile_.is_masked;
    for (const Span& span : spans_of(region, extent, known_tails_.contains(&region))) {
      tile_.copies.push_back(static_cast<int>((span.width + region.lanes - 1) / region.lanes));
      tile_.is_masked = was_masked || span.width % region.lanes != 0;
      run_span(region, span, times);
      tile_.copies.pop_back();
    }
    tile_.is_masked = was_masked;
  }

  void run_span(Region& region, const Span& span, double times) {
    const Range& range = region.loop->range;
    const std::int64_t start = evaluate(range.start, values_).value_or(0);
    const auto try_step = [&](std::int64_t step, double stands_for) {
      const std::int64_t position = span.first + (step * span.width) + (span.width / 2);
      values_[range.name] = start + (position * range.step);
      visit(region, times * stands_for);
    };
    if (!shaping_.contains(range.name) || tries_ > kMostTries) {
      try_step(span.steps / 2, static_cast<double>(span.steps));
      return;
    }
    // The last step is apt to be a short tile, so it stands only for itself.
    const std::int64_t others = span.steps - 1;
    const std::int64_t strata = std::min(others, kStrata);
    tries_ *= strata + 1;
    for (std::int64_t stratum = 0; stratum < strata; ++stratum) {
      const double share = static_cast<double>(others) / static_cast<double>(strata);
      try_step(static_cast<std::int64_t>((static_cast<double>(stratum) + 0.5) * share), share);
    }
    try_step(others, 1);
    tries_ /= strata + 1;
  }

  const Outline& outline_;

  Sizes values_;
  Names shaping_;
  std::set<const Region*> known_tails_;
  Tile tile_;
  std::int64_t tries_ = 1;
};

}  // namespace

std::int64_t likely_extent(const Range& range, const Sizes& values) {
  const Index extent = range.step == 1 ? range.stop - range.start : range.extent();
  return std::max<std::int64_t>(0, evaluate(extent, values).value_or(kUnknownExtent));
}

void take_census(Outline& outline, const Sizes& sizes) {
  Census(outline, sizes).visit(outline.root, 1);
}

}  // namespace dojo::cost
