#include "backend/lower/tails.h"

namespace dojo {

Tails tails_of(const Range& range, std::int64_t group, const Facts& facts) {
  const Index extent = range.extent();
  const Index rest = floor_mod(extent, group);
  const Solution tail = facts.solve_with({extent - 1, rest - 1});
  Tails tails;
  tails.has_whole_groups = facts.allows({extent - group});
  tails.has_tail = tail.verdict != Verdict::Impossible;
  if (!tails.has_tail) return tails;

  const Index count = facts.proves_nonnegative(extent) ? extent : max(extent, 0);
  tails.length = tails.has_whole_groups ? floor_mod(count, group) : count;
  const std::int64_t seen = evaluate(rest, tail.example).value_or(0);
  if (seen > 0 && !facts.allows({extent - 1, rest - 1, seen - 1 - rest}) &&
      !facts.allows({extent - 1, rest - seen - 1})) {
    tails.fixed_length = seen;
  }
  return tails;
}

}  // namespace dojo
