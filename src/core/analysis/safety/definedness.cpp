#include "core/analysis/safety/definedness.h"

#include <algorithm>

#include "core/analysis/facts.h"
#include "core/analysis/safety/wording.h"
#include "core/analysis/safety/writes.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo::safety {
namespace {

/// A size beyond the constants that programs compare sizes with.
constexpr std::int64_t kLargeSize = std::int64_t{1} << 40;

/// A buffer that starts unwritten, and its accesses in order.
struct Subject {
  Buffer buffer;
  Location location;
  bool is_result = false;
  /// How many loops enclose the declaration.
  std::size_t depth = 0;
  std::vector<const Site*> sites;
  /// How many conditions enclose the declaration.
  std::size_t guards = 0;
};

/// Most buffers are written whole before anything reads them, which takes no solver to see.
bool starts_written(const Subject& subject) {
  if (subject.sites.empty()) return false;
  const Site& first = *subject.sites.front();
  const Use& use = first.use;
  const std::vector<Index>& shape = subject.buffer.shape;
  if (!use.writes || use.accumulate || first.loops.size() != subject.depth ||
      use.guards.size() != subject.guards || use.ranges.size() != subject.depth + shape.size())
    return false;
  Names unused = names_of(std::vector(use.ranges.end() - std::ssize(shape), use.ranges.end()));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string* index = use.access.subscripts[axis].as_variable();
    if (index == nullptr || unused.erase(*index) == 0 ||
        std::ranges::count(use.ranges, Range{*index, 0, shape[axis]}) == 0)
      return false;
  }
  return true;
}

/// Whether a write has one chance at each element. With more, as in a search, the data may well be
/// such that one of them is always taken.
bool has_one_chance(const Site& site, std::size_t depth) {
  Names used;
  for (const Index& subscript : site.use.access.subscripts) {
    used.merge(variables_of(subscript));
  }
  return std::all_of(site.loops.begin() + static_cast<std::ptrdiff_t>(depth), site.loops.end(),
                     [&](const Loop* loop) { return used.contains(loop->range.name); });
}

/// A condition with a variable in place of each other integer or Bool in it, so that Facts can see
/// that `k > 0` and `k <= 0` leave no third way.
Expr with_data_as_variables(const Expr& condition) {
  const auto variable_for = [](const Expr& value) {
    const auto* constant = value.as<Constant>();
    return index_value(constant != nullptr ? constant->integer : Index::variable(to_text(value)));
  };
  const auto* apply = condition.as<Apply>();
  if (apply != nullptr && (apply->op == Op::Not || apply->op == Op::And || apply->op == Op::Or)) {
    return map_children(condition, with_data_as_variables, std::identity());
  }
  if (apply != nullptr && is_comparison(apply->op) && is_integer(apply->operands[0].type())) {
    return operate(apply->op, {variable_for(apply->operands[0]), variable_for(apply->operands[1])});
  }
  return operate(Op::Greater, {variable_for(condition), index_value(0)});
}

/// For each condition on data around a write: the way to it, and then the other way.
std::set<Scenario> scenarios_that_skip_writes(const Subject& subject) {
  std::set<Scenario> scenarios;
  for (const Site* site : subject.sites) {
    const Use& use = site->use;
    if (!use.writes || use.accumulate || !has_one_chance(*site, subject.depth)) continue;
    Scenario way;
    Facts facts;
    for (std::size_t i = 0; i < site->branches.size(); ++i) {
      if (buffers_read(use.guards[i].condition).empty()) continue;
      const Expr condition = with_data_as_variables(use.guards[i].condition);
      const bool truth = use.guards[i].truth;
      way[site->branches[i]] = !truth;
      if (facts.given(condition, !truth).is_possible()) scenarios.insert(way);
      way[site->branches[i]] = truth;
      facts = facts.given(condition, truth);
    }
  }
  return scenarios;
}

class DefinednessCheck {
 public:
  /// With a scenario, it looks for what some data would leave unwritten.
  DefinednessCheck(const Subject& subject, const Scenario& scenario, Demand demand,
                   Translator& translator, Requirements& requirements)
      : subject_(subject),
        demand_(demand),
        depends_on_data_(!scenario.empty()),
        translator_(translator),
        requirements_(requirements),
        writes_(subject.sites, subject.depth, scenario, translator) {}

  void run() {
    for (std::size_t position = 0; position < subject_.sites.size(); ++position) {
      const Use& use = subject_.sites[position]->use;
      if (!use.writes || use.accumulate) check_read(position);
    }
    if (subject_.is_result && demand_ == Demand::ReadsAndResults) check_result();
  }

 private:
  void check_read(std::size_t position) {
    const Use& use = subject_.sites[position]->use;
    const Region element = element_of(use.access, translator_);
    Region reads = translator_.where(use) & element;
    if (!reads.exact && depends_on_data_) return;
    if (!reads.exact) reads = reads & all_elements();
    const Set faults = writes_.unwritten_before(position, reads.set);
    // Where data chooses what is read, only a read that can find nothing written is surely wrong.
    if (faults.is_empty() || (!reads.exact && !requirements_.exclude(reads.set - faults))) return;
    const auto example = find_example(faults, index_names(use));
    if (!example) return;
    if (reads.exact && can_be_required_away(faults, reads.set)) return requirements_.forbid(faults);
    const auto* statement = use.stmt.as<Assign>();
    const bool recurs =
        statement && !statement->ranges.empty() && statement->target.buffer == use.access.buffer;
    std::string hint = recurs ? "; a recurrence needs a 'for' block" : "";
    if (use.accumulate) hint = "; give it a first value, such as 0";
    fail_at(use.access.location, "{} is read before it is written{}{}{}",
            element.exact ? example_element(*example) : to_text(use.access),
            when_text(*example, subject_.buffer, &use), cause(), hint);
  }

  void check_result() {
    const Region elements = all_elements();
    if (!elements.exact) return;
    const Set faults = writes_.never_written(elements.set);
    const auto example = faults.is_empty() ? std::nullopt : find_example(faults, {});
    if (!example) return;
    if (can_be_required_away(faults, elements.set)) return requirements_.forbid(faults);
    fail_at(subject_.location, "the result {} is left unwritten{}{}", example_element(*example),
            when_text(*example, subject_.buffer), cause());
  }

  /// A requirement may tie sizes together (`M == N`) or rule out small ones. One that stops a loop
  /// from growing would hide a mistake: a matrix's diagonal is all of it only if `N <= 1`.
  bool can_be_required_away(const Set& faults, const Set& wanted) const {
    if (depends_on_data_ || demand_ == Demand::ReadsAtAllSizes) return false;
    Set sizes = translator_.sizes_of(wanted);
    for (const std::string& size : sizes_of_loops()) {
      const Set large = sizes & translator_.nonnegative(Index::variable(size) - kLargeSize).set;
      if (!requirements_.exclude(large)) sizes = large;
    }
    return !requirements_.exclude(sizes - translator_.sizes_of(faults));
  }

  Names sizes_of_loops() const {
    Names names;
    for (const Site* site : subject_.sites) {
      for (const Range& range : site->use.ranges) {
        names.merge(variables_of(range.extent()));
      }
    }
    std::erase_if(names, [&](const auto& name) { return !translator_.sizes().contains(name); });
    return names;
  }

  Region all_elements() const {
    Region region{translator_.everything()};
    for (std::size_t axis = 0; axis < subject_.buffer.shape.size(); ++axis) {
      region = region & translator_.where(Range{coordinate(axis), 0, subject_.buffer.shape[axis]});
    }
    return region;
  }

  std::optional<Sizes> find_example(const Set& faults, std::vector<std::string> names) const {
    for (std::size_t axis = 0; axis < subject_.buffer.shape.size(); ++axis) {
      names.push_back(coordinate(axis));
    }
    return requirements_.example(faults, names);
  }

  std::string example_element(const Sizes& example) const {
    std::vector<Index> position;
    for (std::size_t axis = 0; axis < subject_.buffer.shape.size(); ++axis) {
      position.push_back(Index::variable(coordinate(axis)));
    }
    return element_text(subject_.buffer.name, position, example);
  }

  std::string cause() const {
    return depends_on_data_ ? ", if the data takes a branch that does not write it" : "";
  }

  const Subject& subject_;
  Demand demand_;
  bool depends_on_data_;
  Translator& translator_;
  Requirements& requirements_;
  Writes writes_;
};

std::vector<Subject> subjects_of(const Program& program, const Sites& sites) {
  std::map<std::string, std::vector<const Site*>> accesses;
  for (const Site& site : sites.accesses) {
    accesses[site.use.access.buffer].push_back(&site);
  }
  std::vector<Subject> subjects;
  for (const auto& [buffer, location, place] : sites.temporaries) {
    subjects.push_back(
        {buffer, location, false, place.loops.size(), accesses[buffer.name], place.guards.size()});
  }
  for (const Parameter& parameter : program.parameters) {
    const Buffer& buffer = parameter.buffer;
    if (parameter.role == Role::Result)
      subjects.push_back({buffer, parameter.location, true, 0, accesses[buffer.name]});
  }
  return subjects;
}

}  // namespace

void require_defined(const Program& program, const Sites& sites, Demand demand,
                     Translator& translator, Requirements& requirements) {
  for (const Subject& subject : subjects_of(program, sites)) {
    if (starts_written(subject)) continue;
    translator.renew_allowance();
    try {
      DefinednessCheck(subject, {}, demand, translator, requirements).run();
      for (const Scenario& scenario : scenarios_that_skip_writes(subject)) {
        DefinednessCheck(subject, scenario, demand, translator, requirements).run();
      }
    } catch (const TooHard&) {  // NOLINT(bugprone-empty-catch): never refuse a right program.
    }
  }
}

}  // namespace dojo::safety
