// stage ARRAY LOOP makes a loop work on a local copy of the part of an array that it touches, which
// is written back afterwards. One element becomes a scalar, and so a register. It names the copy.
//
//     for k in 0..K:           ->      y.local = y[i]
//         y[i] += x[i, k]              for k in 0..K:
//                                          y.local += x[i, k]
//                                      y[i] = y.local
#include <algorithm>

#include "core/analysis/safety.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// Whether the use touches every element of the box that spans it, whenever there is one.
bool fills(const Use& use, const std::vector<Span>& box, const Facts& facts) {
  if (!use.guards.empty() || std::ranges::any_of(use.access.subscripts, reads_data)) return false;
  Names walked;
  for (std::size_t dimension = 0; dimension < box.size(); ++dimension) {
    const auto span = span_of({use}, dimension, facts);
    if (!span || span->low != box[dimension].low || span->high != box[dimension].high) return false;
    int walkers = 0;
    for (const Range& range : use.ranges) {
      const auto stride = stride_of(use.access.subscripts[dimension], range.name);
      if (stride == 0) continue;
      if (stride != range.step || std::abs(range.step) != 1 || ++walkers > 1) return false;
      if (!walked.insert(range.name).second) return false;
    }
  }
  return std::ranges::all_of(use.ranges, [&](const Range& range) {
    const bool is_rectangular = buffers_read(range).empty() &&
                                !intersects(variables_of(range.start), names_of(use.ranges)) &&
                                !intersects(variables_of(range.stop), names_of(use.ranges));
    return is_rectangular &&
           (walked.contains(range.name) || facts.proves_nonnegative(range.extent() - 1));
  });
}

struct Copy {
  Buffer original;
  Buffer local;
  std::vector<Span> box;
  /// The dimensions of the original that the local copy keeps.
  std::vector<std::size_t> kept;

  Access redirect(const Access& access) const {
    std::vector<Index> subscripts;
    for (const std::size_t dimension : kept) {
      subscripts.push_back(access.subscripts[dimension] - box[dimension].low);
    }
    return {local.name, subscripts, false, access.location};
  }
};

Copy plan_copy(Turn& turn, const Buffer& buffer, const std::vector<Use>& uses, const Facts& facts) {
  Copy copy{buffer, {turn.fresh(buffer.name + ".local"), buffer.type}};
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const auto span = span_of(uses, dimension, facts);
    const auto room = span ? room_for(span->high - span->low + 1, facts, {}) : std::nullopt;
    if (!room) turn.refuse("no limit is known for its subscripts");
    copy.box.push_back(*span);
    if (span->low == span->high) continue;
    copy.kept.push_back(dimension);
    copy.local.shape.push_back(*room);
  }
  return copy;
}

/// Copies the part of the box that lies inside the original, one way or the other.
Block transfer(Turn& turn, const Copy& copy, bool inward, const Site& site) {
  const Facts facts = site.facts(turn.program());
  const std::string name = turn.fresh(copy.local.name + (inward ? ".load" : ".store"));
  std::vector<Range> ranges;
  Access original = element(copy.original);
  for (std::size_t dimension = 0; dimension < copy.box.size(); ++dimension) {
    const auto& [low, high] = copy.box[dimension];
    const Index start = facts.simplify(max(low, 0));
    const Index stop = facts.simplify(min(high + 1, copy.original.shape[dimension]));
    if (start == low && stop == low + 1) {
      original.subscripts.push_back(low);
      continue;
    }
    ranges.push_back({turn.fresh(fmt::format("{}.d{}", name, dimension)), start, stop});
    original.subscripts.push_back(index_of(ranges.back()));
  }
  const Access local = copy.redirect(original);
  const Location location = site.stmt().location();
  const Expr value = load(inward ? original : local, copy.local.type);
  return nest(ranges, {assign(name, inward ? local : original, value, location)}, location);
}

Program stage(Turn& turn) {
  const Buffer buffer = turn.buffer(0);
  const Site site = turn.loop(1);
  const Block loop{site.stmt()};
  const std::vector<Use> uses = uses_of(buffer.name, loop);
  if (uses.empty() || buffers_declared(loop).contains(buffer.name)) {
    turn.refuse("the loop does not use it, or has its own");
  }
  if (has_checked_use(uses)) turn.refuse("its subscripts are tested as they are used");
  const Facts facts = site.facts(turn.program());
  const Copy copy = plan_copy(turn, buffer, uses, facts);

  const Use& first = uses.front();
  const bool is_filled = fills(first, copy.box, facts);
  const auto reads = [](const Use& use) { return !use.writes || use.accumulate; };
  const bool needs_loading = !is_filled || std::ranges::any_of(uses, reads);
  const Parameter* parameter = turn.program().parameter(buffer.name);
  const bool is_all_written = parameter && parameter->role != Role::Result;
  const auto same_element = [&](const Use& use) {
    return reads(use) && use.access == first.access;
  };
  const bool is_read_first = copy.kept.empty()
                                 ? first.guards.empty() && std::ranges::all_of(uses, same_element)
                                 : is_filled && uses.size() == 1;
  if (needs_loading && !is_all_written && !is_read_first) {
    turn.refuse("the copy might read elements that were never written");
  }

  Block block{at(site, Declare{copy.local})};
  if (needs_loading) append(block, transfer(turn, copy, true, site));
  append(block, rewrite_accesses(loop, buffer.name,
                                 [&](const Access& access) { return copy.redirect(access); }));
  if (buffers_written(loop).contains(buffer.name)) append(block, transfer(turn, copy, false, site));
  Program result = replace(turn.program(), site, block);
  // A use that fills the box reads all that the copy does, so only otherwise is a proof needed.
  if (!is_all_written && !is_filled) {
    const std::vector<std::string>& names = turn.new_names();
    turn.refuse_if(unwritten_read(result, {names.begin(), names.end()}));
  }
  return result;
}

Offers offers_to_stage(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  Offers offers;
  const Names own = buffers_declared(loop->body);
  for (const std::string& buffer : buffers_mentioned(loop->body)) {
    const auto declared = find_declare(*site.path.front().block, buffer);
    const bool is_register = declared && declared->stmt().as<Declare>()->buffer.shape.empty();
    if (!own.contains(buffer) && !is_register) offers.push_back({buffer, loop->range.name});
  }
  return offers;
}

}  // namespace

const MoveKind kStage{
    .name = "stage",
    .forms = {{MoveGroup::Memory,
               {{"ARRAY"}, {"LOOP"}},
               "works on a local copy; one element becomes a register",
               "its subscripts are checked; it might copy unwritten elements"}},
    .play = stage,
    .offer = offers_to_stage,
};

}  // namespace dojo
