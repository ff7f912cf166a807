#include "core/grad/gather.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace dojo::grad {
namespace {

/// A sum this short is a window: a test of each term costs less than bounds that move.
constexpr std::int64_t kWidestWindow = 16;

Expr is_nonnegative(const Index& index) {
  Index taken = std::max<std::int64_t>(-index.constant_term(), 0);
  for (const Term& term : index.terms()) {
    if (term.coefficient < 0) taken = taken - Index(term);
  }
  return operate(Op::LessEqual, {index_value(taken), index_value(index + taken)});
}

/// The value where all the indices are non-negative, and 0 elsewhere.
Expr where_all(const std::vector<Index>& conditions, const Facts& facts, const Expr& value) {
  std::optional<Expr> all;
  for (const Index& condition : conditions) {
    if (facts.proves_nonnegative(condition)) continue;
    all = all ? operate(Op::And, {*all, is_nonnegative(condition)}) : is_nonnegative(condition);
  }
  return all ? guarded({*all}, value) : value;
}

Expr summed(const std::vector<Range>& ranges, const Expr& term) {
  return ranges.empty() ? term : reduce(Reduction::Sum, ranges, term);
}

/// Restates one contribution over a rectangle whose first indices are the element's subscripts.
class Solver {
 public:
  Solver(const Contribution& contribution, const Buffer& buffer, const Facts& facts)
      : buffer_(buffer),
        facts_(facts),
        original_(contribution.element),
        ranges_(ranges_in(contribution.around)),
        target_(contribution.element),
        value_(under_guards(contribution.around, contribution.value)) {}

  std::optional<Assign> solve() {
    if (!widen()) return std::nullopt;
    for (std::size_t dimension = 0; dimension < buffer_.shape.size(); ++dimension) {
      solve_subscript(dimension);
    }
    const auto picks_element = [&](const Range& range) { return depends_on(target_, range.name); };
    std::ranges::copy_if(free_, std::back_inserter(outer_), picks_element);
    std::erase_if(free_, picks_element);
    Facts inside = facts_;
    tighten(outer_, inside, 0);
    if (!inside.proves_in_bounds(target_, buffer_)) return std::nullopt;
    tighten(free_, inside, kWidestWindow);
    return Assign{buffer_.name, outer_, target_, Reduction::Sum,
                  summed(free_, where_all(conditions_, inside, value_))};
  }

 private:
  void require_within(const Range& range) {
    conditions_.push_back(index_of(range) - range.start);
    conditions_.push_back(range.stop - 1 - index_of(range));
  }

  std::optional<Range> span_of(const std::string& name, const Index& low, const Index& end) const {
    const Facts inside = facts_.inside(ranges_);
    const auto start = inside.lower_bound(low, names_of(ranges_));
    const auto stop = inside.upper_bound(end, names_of(ranges_));
    if (!start || !stop) return std::nullopt;
    return Range{name, facts_.simplify(*start), facts_.simplify(*stop)};
  }

  bool widen() {
    for (const Range& range : ranges_) {
      if (!buffers_read(range).empty()) return false;
      const auto widest = span_of(range.name, range.start, range.stop);
      if (!widest) return false;
      if (*widest != range) require_within(range);
      free_.push_back(*widest);
    }
    return true;
  }

  std::int64_t length_of(const Range& range) const {
    return facts_.constant_upper_bound(range.extent())
        .value_or(std::numeric_limits<std::int64_t>::max());
  }

  /// The longest of its indices gives way to the subscript itself, if it moves that by 1.
  void solve_subscript(std::size_t dimension) {
    const Index subscript = target_.subscripts[dimension];
    auto longest = free_.end();
    for (auto range = free_.begin(); range != free_.end(); ++range) {
      if (depends_on(subscript, range->name) &&
          (longest == free_.end() || length_of(*range) > length_of(*longest))) {
        longest = range;
      }
    }
    if (longest == free_.end() || reads_data(subscript)) return;
    const std::int64_t stride =
        stride_of(subscript, longest->name).value_or(0).as_constant().value_or(0);
    const auto span = span_of(longest->name, original_.subscripts[dimension],
                              original_.subscripts[dimension] + 1);
    const auto moves_earlier = [&](const Index& earlier) {
      return depends_on(earlier, longest->name);
    };
    if (std::abs(stride) != 1 || !span ||
        std::ranges::any_of(std::span(target_.subscripts).first(dimension), moves_earlier))
      return;

    require_within(*longest);
    const Index index = index_of(*longest);
    replace({{longest->name, (index - (subscript - (index * stride))) * stride}});
    outer_.push_back({span->name, facts_.simplify(max(span->start, 0)),
                      facts_.simplify(min(span->stop, buffer_.shape[dimension]))});
    free_.erase(longest);
  }

  void replace(const Substitution& values) {
    target_ = substitute(target_, values);
    value_ = substitute(value_, values);
    for (Index& condition : conditions_) {
      condition = substitute(condition, values);
    }
  }

  /// Turns conditions back into bounds, on the ranges that are longer than `longest_tested`.
  void tighten(std::vector<Range>& ranges, Facts& inside, std::int64_t longest_tested) {
    for (Range& range : ranges) {
      Names later = names_of(ranges_);
      for (const std::string& known : inside.range_names()) {
        later.erase(known);
      }
      later.erase(range.name);
      for (const Index& condition : conditions_) {
        if (length_of(range) <= longest_tested || !depends_on(condition, range.name) ||
            intersects(variables_of(condition), later) ||
            inside.inside(range).proves_nonnegative(condition)) {
          continue;
        }
        range = restrict_range(range, {condition}, inside).value_or(range);
      }
      inside = inside.inside(range);
    }
  }

  const Buffer& buffer_;
  const Facts& facts_;
  Access original_;
  std::vector<Range> ranges_;
  /// The statement's indices, and those that are not yet known to be.
  std::vector<Range> outer_;
  std::vector<Range> free_;
  /// They are all non-negative just at the points of the original ranges.
  std::vector<Index> conditions_;
  Access target_;
  Expr value_;
};

/// Whether two sums over boxes of one array differ only by a few elements at each end.
bool are_neighbours(const Assign& a, const Assign& b) {
  if (a.target != b.target || a.ranges.size() != b.ranges.size()) return false;
  if (a.ranges == b.ranges) return true;
  const Names indices = names_of(a.ranges);
  const auto is_near = [&](const Index& one, const Index& other) {
    return !intersects(variables_of(one), indices) &&
           std::abs((one - other).as_constant().value_or(kWidestWindow)) < kWidestWindow;
  };
  const auto is_along = [&](const Range& one, const Range& other) {
    const bool is_plain = std::ranges::count(a.target.subscripts, index_of(one)) == 1;
    return one == other || (one.name == other.name && is_plain && is_near(one.start, other.start) &&
                            is_near(one.stop, other.stop));
  };
  return std::ranges::equal(a.ranges, b.ranges, is_along);
}

/// One statement for a group of neighbours, over the box that holds them all.
std::optional<Stmt> joined(const std::vector<Assign>& group, const Buffer& buffer,
                           const Facts& facts) {
  std::vector<Range> box = group.front().ranges;
  for (const Assign& member : group) {
    for (std::size_t at = 0; at < box.size(); ++at) {
      box[at].start = facts.simplify(min(box[at].start, member.ranges[at].start));
      box[at].stop = facts.simplify(max(box[at].stop, member.ranges[at].stop));
    }
  }
  const Facts inside = facts.inside(box);
  if (!inside.proves_in_bounds(group.front().target, buffer)) return std::nullopt;
  std::optional<Expr> total;
  for (const Assign& member : group) {
    std::vector<Index> conditions;
    for (const Range& range : member.ranges) {
      conditions.insert(conditions.end(),
                        {index_of(range) - range.start, range.stop - 1 - index_of(range)});
    }
    const Expr term = where_all(conditions, inside, member.value);
    total = total ? operate(Op::Add, {*total, term}) : term;
  }
  return statement(box, group.front().target, *total, Reduction::Sum);
}

Block as_loops(const Contribution& contribution, Draft& draft) {
  Block body{statement({}, contribution.element, contribution.value, Reduction::Sum)};
  for (const auto& enclosure : contribution.around | std::views::reverse) {
    if (const auto* guard = std::get_if<Guard>(&enclosure)) {
      body = {Stmt::make(
          If{guard->truth ? guard->condition : operate(Op::Not, {guard->condition}), body})};
      continue;
    }
    Range range = std::get<Range>(enclosure);
    const std::string index =
        std::exchange(range.name, draft.fresh(contribution.element.buffer + "." + range.name));
    body = {Stmt::make(Loop{range, {}, substitute(body, {{index, index_of(range)}})})};
  }
  return body;
}

/// A condition may be what keeps a subscript in bounds, and then it must come first.
Block scattered(const Contribution& contribution, const Facts& facts, Draft& draft) {
  std::vector<Range> ranges = ranges_in(contribution.around);
  const auto reads_bounds = [](const Range& range) { return !buffers_read(range).empty(); };
  const bool is_safe = std::ranges::none_of(ranges, reads_bounds) &&
                       facts.inside(ranges).proves_in_bounds(
                           contribution.element, draft.buffer(contribution.element.buffer));
  if (ranges.size() < contribution.around.size() && !is_safe) return as_loops(contribution, draft);
  return {statement(ranges, contribution.element,
                    under_guards(contribution.around, contribution.value), Reduction::Sum)};
}

}  // namespace

Block accumulations(const std::vector<Contribution>& contributions, const Facts& facts,
                    Draft& draft) {
  Block block;
  std::vector<std::vector<Assign>> groups;
  for (const Contribution& contribution : contributions) {
    const auto gathered =
        Solver(contribution, draft.buffer(contribution.element.buffer), facts).solve();
    if (!gathered) {
      append(block, scattered(contribution, facts, draft));
      continue;
    }
    const auto group = std::ranges::find_if(
        groups, [&](const auto& members) { return are_neighbours(members.front(), *gathered); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(*gathered);
  }
  for (const std::vector<Assign>& group : groups) {
    if (const auto all = joined(group, draft.buffer(group.front().target.buffer), facts)) {
      block.push_back(*all);
    } else {
      std::ranges::transform(group, std::back_inserter(block),
                             [](const Assign& sum) { return Stmt::make(sum); });
    }
  }
  return block;
}

}  // namespace dojo::grad
