// Evaluates a deferred array statement for just the elements that are read.
#include <algorithm>

#include "core/interpreter/reference/evaluator.h"
#include "core/interpreter/scalar.h"

namespace dojo::reference {
namespace {

constexpr int kLineCost = 60;
/// These two are mostly the page faults of memory that is touched for the first time.
constexpr int kMemoCost = 12;
constexpr int kFreshPlaceCost = 4000;
constexpr std::int64_t kLeastSparse = 4096;

std::int64_t coordinate(const Store& store, std::int64_t position, std::size_t axis) {
  return position / store.strides()[axis] % store.shape()[axis];
}

/// Whether keeping `count` elements from `first` on is likely to touch new pages.
bool is_fresh_place(const Store& store, std::int64_t first, int count) {
  const std::int64_t before = std::max<std::int64_t>(first - 1, 0);
  const std::int64_t after = std::min(first + count, store.count() - 1);
  return store.count() >= kLeastSparse && !store.holds(before) && !store.holds(after);
}

/// Elements that differ only along one axis, by `step` each.
struct Stretch {
  std::size_t axis = 0;
  std::int64_t step = 1;
  int count = 1;
};

/// The longest stretch with which `positions` start, along an axis that the statement ranges over.
Stretch stretch_of(const Store& store, const Step& step, std::span<const std::int64_t> positions) {
  if (positions.size() < 2 || positions[1] == kNowhere || positions[1] == positions[0]) return {};
  const std::int64_t gap = positions[1] - positions[0];
  for (std::size_t axis = 0; axis < store.shape().size(); ++axis) {
    const bool is_ranged = (*step.inverse)[axis].variable != kNoVariable;
    if (!is_ranged || store.shape()[axis] == 1 || gap % store.strides()[axis] != 0) continue;
    Stretch stretch{.axis = axis, .step = gap / store.strides()[axis]};
    std::int64_t next = coordinate(store, positions[0], axis) + stretch.step;
    while (stretch.count < std::ssize(positions) && next >= 0 && next < store.shape()[axis] &&
           positions[stretch.count] == positions[0] + (stretch.count * gap)) {
      ++stretch.count;
      next += stretch.step;
    }
    return stretch;
  }
  return {};
}

}  // namespace

/// Fills the lanes of `out` whose missing elements the statement writes, and strikes them out.
void Evaluator::compute_missing(Store& store, Run& missing, int count, Run& out) {
  const Deferred& deferred = *store.deferred();
  const Scratch written(*this);
  const Scratch values(*this);
  for (int lane = 0; lane < count;) {
    const std::int64_t first = missing.integer[lane];
    if (first != kNowhere && count == 1 && deferred.memoised) compute_ahead(store, first);
    if (first == kNowhere || store.holds(first)) {
      if (first != kNowhere) out.set(lane, store.get(first));
      missing.integer[lane++] = kNowhere;
      continue;
    }
    const auto rest = std::span(missing.integer).subspan(lane, count - lane);
    const Stretch stretch = stretch_of(store, *deferred.step, rest);
    const Lanes lanes{.count = stretch.count, .step = stretch.step};
    const bool any = compute_line(store, first, stretch.axis, lanes, *written, *values);
    for (int i = 0; any && i < stretch.count; ++i) {
      if (written->integer[i] == 0) continue;
      out.set(lane + i, values->get(i));
      if (deferred.memoised) store.set(rest[i], values->get(i));
      rest[i] = kNowhere;
    }
    lane += stretch.count;
  }
}

void Evaluator::compute_ahead(Store& store, std::int64_t position) {
  Deferred& deferred = *store.deferred();
  if (store.shape().empty() || deferred.step->inverse->back().variable == kNoVariable) return;
  const std::size_t axis = store.shape().size() - 1;
  const std::int64_t left_in_row = store.shape()[axis] - coordinate(store, position, axis);
  deferred.ahead = position == deferred.next_in_order ? std::min(2 * deferred.ahead, kLanes) : 1;
  const auto count = static_cast<int>(std::min<std::int64_t>(deferred.ahead, left_in_row));
  deferred.next_in_order = position + count;
  if (count == 1) return;

  const Scratch written(*this);
  const Scratch values(*this);
  if (!compute_line(store, position, axis, {.count = count}, *written, *values)) return;
  for (int lane = 0; lane < count; ++lane) {
    const bool is_new = written->integer[lane] != 0 && !store.holds(position + lane);
    if (is_new) store.set(position + lane, values->get(lane));
  }
}

/// Evaluates elements from `first` on along an axis. `written` masks in those that the statement
/// writes, and the result says whether there are any.
bool Evaluator::compute_line(Store& store, std::int64_t first, std::size_t axis, Lanes lanes,
                             Run& written, Run& out) {
  Deferred& deferred = *store.deferred();
  const Step& step = *deferred.step;
  Frame& frame = deferred.frame;
  budget.charge(kLineCost + ((deferred.memoised ? kMemoCost : 2) * lanes.count));
  if (deferred.memoised && is_fresh_place(store, first, lanes.count))
    budget.charge(kFreshPlaceCost);
  for (std::size_t each = 0; each < store.shape().size(); ++each) {
    const Coordinate& target = (*step.inverse)[each];
    const std::int64_t index =
        coordinate(store, first, each) - evaluate(target.offset, frame).integer;
    if (target.variable == kNoVariable && index != 0) return false;
    if (target.variable != kNoVariable) frame.variables[target.variable] = index;
  }
  if (lanes.count > 1) lanes.variable = (*step.inverse)[axis].variable;

  std::fill_n(written.integer.begin(), lanes.count, 1);
  lanes.mask = &written;
  for (const Span& span : step.spans) {
    if (!keep_within(span, frame, lanes, written)) return false;
  }
  if (std::count(written.integer.begin(), written.integer.begin() + lanes.count, 0) == 0) {
    lanes.mask = nullptr;
  }
  evaluate_stored(step, store.type(), frame, lanes, out);
  return true;
}

/// Masks out the lanes whose index is outside its range. Returns whether any are left.
bool Evaluator::keep_within(const Span& span, Frame& frame, const Lanes& lanes, Run& written) {
  const Scratch starts(*this);
  const Scratch stops(*this);
  evaluate(span.bounds[0], frame, lanes, *starts);
  evaluate(span.bounds[1], frame, lanes, *stops);
  const std::int64_t lane_step = span.variable == lanes.variable ? lanes.step : 0;
  budget.charge(lanes.count);
  bool any = false;
  for (int lane = 0; lane < lanes.count; ++lane) {
    const std::int64_t index = frame.variables[span.variable] + (lane * lane_step);
    if (index < starts->integer[lane] || index >= stops->integer[lane]) written.integer[lane] = 0;
    any = any || written.integer[lane] != 0;
  }
  return any;
}

}  // namespace dojo::reference
