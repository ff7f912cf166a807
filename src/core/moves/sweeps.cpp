#include "core/moves/sweeps.h"

#include <algorithm>
#include <numeric>

#include "core/ir/describe.h"
#include "core/moves/build.h"
#include "core/moves/rename.h"

namespace dojo {
namespace {

/// The body of a loop over `part`, for a loop over `whole`.
Block only_within(const Range& part, const Range& whole, Block body, const Facts& outside) {
  const Facts facts = outside.inside(whole);
  const Index index = index_of(whole);
  std::vector<Expr> tests;
  if (!facts.proves_at_most(part.start, index)) {
    tests.push_back(
        operate(Op::GreaterEqual, {index_value(index), index_value(facts.simplify(part.start))}));
  }
  if (!facts.proves_at_most(index + 1, part.stop)) {
    tests.push_back(
        operate(Op::Less, {index_value(index), index_value(facts.simplify(part.stop))}));
  }
  if (tests.empty() || body.empty()) return body;
  const Location location = body.front().location();
  const Expr test = tests.size() == 1 ? tests.front() : operate(Op::And, tests);
  return {Stmt::make(If{test, std::move(body)}, location)};
}

}  // namespace

void require_sweep(const Turn& turn, const Loop& loop) {
  const Range& range = loop.range;
  if (range.step != 1) turn.refuse("the step of {} is not 1; rebase it", range.name);
  if (!buffers_read(range).empty()) turn.refuse("the bounds of {} are read from data", range.name);
}

Block declarations_between(const Turn& turn, const Site& first, const Site& second) {
  if (&first.block() != &second.block() || first.position() >= second.position()) {
    turn.refuse("{} does not follow {} in the same block", turn.word(1), turn.word(0));
  }
  Block declarations;
  for (std::size_t between = first.position() + 1; between < second.position(); ++between) {
    const Stmt& stmt = first.block()[between];
    if (!stmt.as<Declare>() || !buffers_read(Block{stmt}).empty()) {
      turn.refuse("{} stands between them", describe(stmt));
    }
    declarations.push_back(stmt);
  }
  return declarations;
}

Lagged lagged(const Setting& setting, const Loop& first, const Loop& second, std::int64_t lag) {
  const Facts& facts = setting.facts;
  const std::string& name = first.range.name;
  const Range behind{name, second.range.start + lag, second.range.stop + lag};
  const Range whole{name, facts.simplify(min(first.range.start, behind.start)),
                    facts.simplify(max(first.range.stop, behind.stop))};
  const Block second_body = substitute(with_indices_renamed(second.body, {name}, setting.program),
                                       {{second.range.name, index_of(whole) - lag}});
  return {whole, only_within(first.range, whole, first.body, facts),
          only_within(behind, whole, second_body, facts)};
}

Conflict lag_conflict(const Setting& setting, const Loop& first, const Loop& second,
                      std::int64_t lag) {
  const Lagged both = lagged(setting, first, second, lag);
  return backward_conflict(setting, both.range, both.first, both.second);
}

std::optional<std::int64_t> least_lag(const Setting& setting, const Loop& first, const Loop& second,
                                      std::int64_t least) {
  return least_without(least, kLongestLag, [&](std::int64_t lag) {
    return lag_conflict(setting, first, second, lag).has_value();
  });
}

std::optional<std::int64_t> least_without(std::int64_t least, std::int64_t most,
                                          const std::function<bool(std::int64_t)>& has_fault) {
  constexpr std::int64_t kUsual = 4;
  std::int64_t low = least;
  for (; low <= std::min(most, least + kUsual); ++low) {
    if (!has_fault(low)) return low;
  }
  if (low > most || has_fault(most)) return std::nullopt;
  std::int64_t high = most;
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (has_fault(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return high;
}

Insets insets_for(const Reaches& reaches) {
  Insets insets{std::vector<std::int64_t>(reaches.size())};
  std::vector<std::int64_t>& first = insets.first;
  for (std::size_t later = 0; later < first.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      first[later] = std::max(first[later], first[earlier] + reaches[earlier][later]);
    }
  }
  // Any sweep of one step comes before any of the next.
  for (std::size_t later = 0; later < first.size(); ++later) {
    for (std::size_t earlier = 0; earlier < first.size(); ++earlier) {
      insets.slope =
          std::max(insets.slope, first[earlier] + reaches[earlier][later] - first[later]);
    }
  }
  return insets;
}

}  // namespace dojo
