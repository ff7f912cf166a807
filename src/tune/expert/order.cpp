#include "tune/expert/order.h"

#include <algorithm>

#include "core/moves/build.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// Whether all that depends on a merged index follows it by a steady step.
bool is_linear_in(const Program& program, const Stmt& stmt, const std::string& index) {
  bool linear = true;
  for_each_expr(stmt, [&](const Expr& part) {
    if (const auto* value = part.as<IndexValue>()) linear &= !depends_on(value->index, index);
  });
  const Buffers buffers = buffers_of(program);
  for (const Use& use : uses_in({stmt})) {
    const Index offset = flat_offset(use.access.subscripts, buffers.at(use.access.buffer).shape);
    linear &= stride_of(offset, index).has_value();
    linear &= !use.access.checked || !depends_on(use.access, index);
    linear &= std::ranges::none_of(use.ranges,
                                   [&](const Range& range) { return depends_on(range, index); });
  }
  return linear;
}

/// Returns the name that the loop has afterwards.
std::string merge_downward(Player& player, std::string name) {
  while (only_loop(player.loop(name).body)) {
    Player trial = player;
    std::string merged;
    if (!trial.attempt_all([&] { merged = trial.play(moves::merge(name)); })) break;
    if (!is_linear_in(trial.program(), Stmt::make(trial.loop(merged)), merged)) break;
    player = trial;
    name = merged;
  }
  return name;
}

/// The `c` of an `index // c` by which a sum's term picks its data, as a grouped convolution does.
std::optional<std::int64_t> group_size_of(const Player& player, const Loop& loop) {
  constexpr std::int64_t kSmallestGroup = 4;
  const Buffers buffers = buffers_of(player.program());
  // A loop within one group would be split for ever.
  const std::int64_t most = player.facts_at(loop.range.name)
                                .constant_upper_bound(loop.range.extent())
                                .value_or(INT64_MAX);
  std::optional<std::int64_t> size;
  for (const Use& use : uses_in(loop.body)) {
    const auto* statement = use.stmt.as<Assign>();
    if (!statement || !statement->accumulate || use.ranges.empty()) continue;
    const Index offset = flat_offset(use.access.subscripts, buffers.at(use.access.buffer).shape);
    for_each_atom(offset, [&](const Atom& atom) {
      if (atom->kind != AtomKind::Quotient || atom->operands[0] != index_of(loop.range)) return;
      const std::int64_t divisor = atom->operands[1].as_constant().value_or(0);
      if (divisor >= kSmallestGroup && divisor < most) size = divisor;
    });
  }
  return size;
}

/// Gives the groups a loop of their own, so that each is a plain product. Returns the top loop.
std::string split_groups(Player& player, std::string top) {
  for (std::optional<Loop> loop = player.loop(top); loop;) {
    const std::string name = loop->range.name;
    if (const auto size = group_size_of(player, *loop); size && loop->range.start == 0) {
      player.attempt_all([&] {
        const Tiles parts = player.play(moves::split(name, *size));
        player.attempt(moves::simplify(parts.outer));
        if (name == top) top = parts.outer;
      });
      break;
    }
    const Loop* inner = only_loop(loop->body);
    loop = inner ? std::optional(Loop(*inner)) : std::nullopt;
  }
  return top;
}

bool merge_one_pair(Player& player, const std::string& statement) {
  Words outer_indices;
  const Names kept = terms_of_units(player, player.assign(statement));
  for_each_expr(player.assign(statement).value, [&](const Expr& part) {
    const auto* reduction = part.as<Reduce>();
    for (std::size_t outer = 0; reduction && outer + 1 < reduction->ranges.size(); ++outer) {
      if (kept.contains(reduction->ranges[outer + 1].name)) continue;
      outer_indices.push_back(reduction->ranges[outer].name);
    }
  });
  for (const std::string& outer : outer_indices) {
    Player trial = player;
    Words merged;
    if (!trial.attempt_all([&] { merged = trial.play(moves::merge(statement, outer)); })) continue;
    const Stmt stmt = Stmt::make(trial.assign(statement));
    const auto is_linear = [&](const std::string& index) {
      return is_linear_in(trial.program(), stmt, index);
    };
    if (!std::ranges::all_of(merged, is_linear)) continue;
    player = trial;
    return true;
  }
  return false;
}

}  // namespace

Words names_of(const std::vector<const Nest*>& loops) {
  Words names;
  std::ranges::transform(loops, std::back_inserter(names), &Nest::name);
  return names;
}

void reorder_loops(Player& player, Words present, const Words& wanted) {
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    auto at = static_cast<std::size_t>(std::ranges::find(present, wanted[place]) - present.begin());
    for (; at > place; --at) {
      player.play(moves::interchange(present[at - 1]));
      std::swap(present[at - 1], present[at]);
    }
  }
}

std::string merge_contiguous_loops(Player& player, const std::string& top) {
  std::string name = merge_downward(player, split_groups(player, top));
  const Words inner = Player::loops_in(player.loop(name).body);
  if (inner.size() == 1) merge_contiguous_loops(player, inner.front());
  return name;
}

Blocks blocks_of_about(const Player& player, const std::vector<Range>& ranges, double terms) {
  std::size_t cut = ranges.size() - 1;
  for (; cut > 0 && 2 * player.likely_extent(ranges[cut], ranges) <= terms; --cut) {
    terms /= player.likely_extent(ranges[cut], ranges);
  }
  return {ranges[cut].name, std::max(static_cast<std::int64_t>(terms), std::int64_t{1})};
}

void merge_contiguous_reductions(Player& player, const std::string& statement) {
  while (merge_one_pair(player, statement)) {
  }
}

}  // namespace dojo::expert
