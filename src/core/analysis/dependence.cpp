#include "core/analysis/dependence.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ir/control.h"
#include "core/ir/describe.h"
#include "core/ir/print.h"

namespace dojo {
namespace {

using Exemption = std::function<bool(const Use&, const Use&)>;

/// A loop around both uses, and whether the second use runs in a later or an earlier iteration.
struct Separation {
  Range range;
  bool later = true;
};

struct Question {
  const Setting& setting;
  std::vector<Separation> separations;
  /// Buffers whose elements may change between the two uses.
  Names changing;
  Exemption is_exempt;
};

std::string primed(const std::string& name) { return name + "'"; }

/// The use with the separating loops put around it.
Use enclosed(Use use, const Question& question) {
  std::vector<Range> ranges;
  for (const Separation& separation : question.separations) {
    ranges.push_back(separation.range);
  }
  use.ranges.insert(use.ranges.begin(), ranges.begin(), ranges.end());
  return use;
}

/// The use as another instance, whose indices are all its own.
Use other_instance(Use use) {
  Substitution renaming;
  for (Range& range : use.ranges) {
    range = substitute(range, renaming);
    renaming[range.name] = Index::variable(primed(range.name));
    range.name = primed(range.name);
  }
  for (Guard& guard : use.guards) {
    guard.condition = substitute(guard.condition, renaming);
  }
  use.access = substitute(use.access, renaming);
  return use;
}

/// The quick test: in some dimension the outermost loop steps further than the uses can reach.
bool strides_apart(const Use& a, const Use& b, const Facts& facts) {
  const Range& loop = a.ranges.front();
  const auto reach = [&](const Use& use, const Index& subscript) {
    Names inner = names_of(use.ranges);
    inner.erase(loop.name);
    if (!intersects(variables_of(subscript), inner)) {
      return std::pair(std::optional(subscript), std::optional(subscript));
    }
    const Facts inside = facts.inside(use.ranges);
    return std::pair(inside.lower_bound(subscript, inner), inside.upper_bound(subscript, inner));
  };
  for (std::size_t dimension = 0; dimension < a.access.subscripts.size(); ++dimension) {
    const Index& first = a.access.subscripts[dimension];
    const Index& second = b.access.subscripts[dimension];
    const auto stride = stride_of(first, loop.name).value_or(0).as_constant().value_or(0);
    if (stride == 0 || reads_data(first) || reads_data(second)) continue;
    const auto [low, high] = reach(a, first);
    if (!low || !high || stride_of(*low, loop.name) != stride) continue;
    if (first != second || a.ranges != b.ranges) {
      if (reach(b, second) != std::pair(low, high)) continue;
    }
    const Index gap = *high - *low;
    auto width = gap.as_constant();
    if (!width) width = facts.inside(loop).constant_upper_bound(gap);
    if (width && *width < std::abs(stride)) return true;
  }
  return false;
}

std::vector<Index> meeting_conditions(const Use& a, const Use& b, const Question& question) {
  std::vector<Index> conditions;
  for (std::size_t dimension = 0; dimension < a.access.subscripts.size(); ++dimension) {
    const Index& first = a.access.subscripts[dimension];
    const Index& second = b.access.subscripts[dimension];
    if (intersects(buffers_read(first), question.changing) ||
        intersects(buffers_read(second), question.changing)) {
      continue;
    }
    conditions.push_back(first - second);
    conditions.push_back(second - first);
  }
  for (const auto& [range, later] : question.separations) {
    const Index gap = Index::variable(primed(range.name)) - Index::variable(range.name);
    conditions.push_back((later == (range.step > 0) ? gap : -gap) - 1);
  }
  return conditions;
}

std::string element(const Access& access, const Sizes& example) {
  Access concrete = access;
  for (Index& subscript : concrete.subscripts) {
    if (const auto value = evaluate(subscript, example)) subscript = *value;
  }
  std::string text = to_text(concrete);
  std::erase(text, '\'');
  return text;
}

std::string actor(const Use& use, const Question& question, const Sizes& example) {
  if (question.separations.empty()) return describe(use.stmt);
  std::vector<std::string> indices;
  for (std::size_t level = 0; level < question.separations.size(); ++level) {
    const auto value = example.find(use.ranges[level].name);
    if (value == example.end()) return "one iteration";
    indices.push_back(fmt::format("{}={}", question.separations[level].range.name, value->second));
  }
  return fmt::format("iteration {}", fmt::join(indices, ", "));
}

std::string explain(const Use& a, const Use& b, const Question& question, const Sizes& example) {
  const auto verb = [](const Use& use) { return use.writes ? "writes" : "reads"; };
  const bool is_certain = !example.empty() && !a.access.checked && !b.access.checked;
  const bool is_plain = is_certain || a.access.subscripts.empty();
  return fmt::format("{} {} {}, which {} {}{}", actor(b, question, example), verb(b),
                     element(b.access, example), actor(a, question, example),
                     is_plain ? verb(a) : fmt::format("may also {}", a.writes ? "write" : "read"),
                     source_line(question.setting.program, b.stmt.location()));
}

Conflict pair_conflict(const Use& first, const Use& second, const Question& question) {
  const Facts& outside = question.setting.facts;
  const Use a = enclosed(first, question);
  const Use same_names = enclosed(second, question);
  if (!question.separations.empty() && strides_apart(a, same_names, outside)) return std::nullopt;
  const Use b = other_instance(same_names);
  const Solution solution =
      facts_at(b, facts_at(a, outside)).solve_with(meeting_conditions(a, b, question));
  if (solution.verdict == Verdict::Impossible) return std::nullopt;
  return explain(a, b, question, solution.example);
}

/// The distinct uses of those `buffers` that the block does not declare.
std::vector<Use> shared_uses(const Block& block, Names buffers) {
  for (const std::string& name : buffers_declared(block)) {
    buffers.erase(name);
  }
  std::vector<Use> uses;
  for (Use& use : uses_of_any(buffers, block)) {
    const auto is_same = [&](const Use& known) {
      return known.access == use.access && known.writes == use.writes &&
             known.accumulate == use.accumulate && known.ranges == use.ranges &&
             known.guards.empty();
    };
    if (std::ranges::none_of(uses, is_same)) uses.push_back(std::move(use));
  }
  return uses;
}

/// What a call has done when it raises, and which error comes first, must stay as they are.
bool crosses_a_raise(const Block& first, const Block& second) {
  const auto acts = [](const Block& block) {
    return has_raise(block) || !buffers_written(block).empty();
  };
  return (has_raise(first) && acts(second)) || (has_raise(second) && acts(first));
}

Conflict find_conflict(Question question, const Block& first, const Block& second) {
  if (crosses_a_raise(first, second)) return "a 'raise' may end the call in between";
  question.changing = buffers_written(first);
  const bool is_one_block = &first == &second;
  if (!is_one_block) question.changing.merge(buffers_written(second));
  const std::vector<Use> later_uses = shared_uses(second, question.changing);
  const std::vector<Use> earlier_uses =
      is_one_block ? later_uses : shared_uses(first, question.changing);
  for (const Use& a : earlier_uses) {
    for (const Use& b : later_uses) {
      if (a.access.buffer != b.access.buffer || (!a.writes && !b.writes)) continue;
      if (question.is_exempt && question.is_exempt(a, b)) continue;
      if (auto conflict = pair_conflict(a, b, question)) return conflict;
    }
  }
  return std::nullopt;
}

Exemption commuting(const Setting& setting) {
  return [&setting](const Use& a, const Use& b) { return commute(setting.program, a, b); };
}

}  // namespace

bool commute(const Program& program, const Use& a, const Use& b) {
  if (!a.accumulate || a.accumulate != b.accumulate) return false;
  const Type type = buffers_of(program).at(a.access.buffer).type;
  const bool rounds = a.accumulate == Reduction::Sum || a.accumulate == Reduction::Product;
  // An element narrower than its values is cut down at every step, so there the order shows.
  return type == compute_type(type) && !(program.strict && is_float(type) && rounds);
}

Conflict carried_conflict(const Setting& setting, const Loop& loop, const Exemption& is_exempt) {
  return find_conflict({setting, {{loop.range}}, {}, is_exempt}, loop.body, loop.body);
}

Conflict backward_conflict(const Setting& setting, const Range& range, const Block& first,
                           const Block& second) {
  return find_conflict({setting, {{range}}, {}, commuting(setting)}, second, first);
}

Conflict interchange_conflict(const Setting& setting, const Range& outer, const Loop& inner) {
  const Question question{setting, {{outer}, {inner.range, false}}, {}, commuting(setting)};
  return find_conflict(question, inner.body, inner.body);
}

Conflict order_conflict(const Setting& setting, const Block& first, const Block& second) {
  return find_conflict({setting, {}, {}, commuting(setting)}, first, second);
}

Conflict race_conflict(const Setting& setting, const Block& first, const Block& second,
                       const Exemption& is_exempt) {
  return find_conflict({setting, {}, {}, is_exempt}, first, second);
}

}  // namespace dojo
