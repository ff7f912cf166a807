// bake TEMPORARY moves a temporary that is filled from constants to the start of the kernel, where
// it is computed once, at build time. It gains a dimension for each loop that changes its content.
//
//     for j in 0..8:                       ->      p: f32[8, 64]
//         p: f32[64]                               for j2 in 0..8:
//         p[k] = w[k, j]                               p[j2, k] = w[k, j2]
//         y[i, j] = sum[k](x[i, k] * p[k])         for j in 0..8:
//                                                      y[i, j] = sum[k](x[i, k] * p[j, k])
#include <algorithm>
#include <ranges>

#include "core/analysis/constant_work.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// Padding and transformed filters make a baked array larger than its sources, but not by more.
constexpr double kMostBakedGrowth = 4;
constexpr double kFreeBakedElements = 16'384;

double fixed_elements(const Turn& turn, const Buffer& buffer) {
  double elements = 1;
  for (const Index& extent : buffer.shape) {
    if (!extent.as_constant()) turn.refuse("the shape of {} is not fixed", buffer.name);
    elements *= static_cast<double>(*extent.as_constant());
  }
  return elements;
}

/// The statements after the declaration that fill it, and the others.
std::pair<Block, Block> separate_fill(const Turn& turn, const Site& site, const Names& constants) {
  const std::string& name = site.stmt().as<Declare>()->buffer.name;
  Block fill;
  Block others;
  for (const Stmt& stmt : site.after()) {
    if (!buffers_written({stmt}).contains(name)) {
      others.push_back(stmt);
      continue;
    }
    if (buffers_read(others).contains(name)) turn.refuse("it is written again after it is read");
    const Names own = buffers_declared({stmt});
    for (const std::string& used : buffers_mentioned({stmt})) {
      if (used == name || own.contains(used) || constants.contains(used)) continue;
      turn.refuse("what fills it also uses {}, which is not constant", used);
    }
    fill.push_back(stmt);
  }
  if (fill.empty()) turn.refuse("nothing fills it");
  return {fill, others};
}

/// The loops around the declaration on which its content depends.
std::vector<Range> loops_that_matter(const Turn& turn, const Site& site, const Block& fill) {
  Names needed;
  for (const Stmt& stmt : fill) {
    needed.merge(free_variables_of(stmt));
  }
  const Facts facts = site.facts(turn.program());
  std::vector<Range> loops;
  for (const Range& range : facts.ranges() | std::views::reverse) {
    if (needed.erase(range.name) == 0) continue;
    if (range.step != 1 || !buffers_read(range).empty()) {
      turn.refuse("loop {} has a step, or bounds read from data", range.name);
    }
    needed.merge(variables_of(range.start));
    needed.merge(variables_of(range.stop));
    loops.insert(loops.begin(), range);
  }
  if (!needed.empty()) turn.refuse("its content depends on the size {}", *needed.begin());
  return loops;
}

void require_safe_everywhere(const Turn& turn, const Block& fill, const Facts& facts) {
  const Buffers buffers = buffers_of(turn.program());
  for (const Use& use : uses_in(fill)) {
    if (facts_at(use, facts).proves_in_bounds(use.access, buffers.at(use.access.buffer))) continue;
    turn.refuse("a subscript of {} may be out of bounds", use.access.buffer);
  }
}

/// A narrow constant stays narrow where it is only rearranged.
Type baked_type(const Buffer& buffer, const Block& fill) {
  const auto* only = fill.size() == 1 ? &fill.front() : nullptr;
  while (only && only->as<Loop>() && only->as<Loop>()->body.size() == 1) {
    only = &only->as<Loop>()->body.front();
  }
  const auto* copy = only ? only->as<Assign>() : nullptr;
  const auto* source = copy && !copy->accumulate ? copy->value.as<Load>() : nullptr;
  return source && byte_size(source->stored) < byte_size(buffer.type) ? source->stored
                                                                      : buffer.type;
}

Block with_leading_subscripts(const Block& block, const Buffer& baked,
                              const std::vector<Index>& leading) {
  const Block longer = rewrite_accesses(block, baked.name, [&](Access access) {
    access.subscripts.insert(access.subscripts.begin(), leading.begin(), leading.end());
    return access;
  });
  return with_loads_of(longer, baked);
}

void require_modest(const Turn& turn, const Buffer& baked, const Block& fill,
                    const Names& constants) {
  const Buffers buffers = buffers_of(turn.program());
  double sources = 0;
  for (const std::string& name : buffers_read(fill)) {
    if (constants.contains(name)) sources += fixed_elements(turn, buffers.at(name));
  }
  if (sources == 0) turn.refuse("it is filled from no constant");
  if (fixed_elements(turn, baked) > (kMostBakedGrowth * sources) + kFreeBakedElements) {
    turn.refuse("it would be over {} times as large as its sources", kMostBakedGrowth);
  }
}

Program bake(Turn& turn) {
  const Site site = turn.temporary(0);
  const Location location = site.stmt().location();
  const ConstantWork work = constant_work_of(turn.program());
  Buffer baked = site.stmt().as<Declare>()->buffer;
  if (site.path.front().position < work.statements)
    turn.refuse("it is among the work of build time already");
  if (baked.shape.empty()) turn.refuse("it is a scalar");
  if (has_checked_use(uses_of(baked.name, site.after()))) turn.refuse("its subscripts are checked");
  const auto [fill, others] = separate_fill(turn, site, work.arrays);
  const std::vector<Range> loops = loops_that_matter(turn, site, fill);
  const Facts facts = Facts().inside(loops);
  require_safe_everywhere(turn, fill, facts);

  std::vector<Index> leading;
  std::vector<Range> copies;
  Substitution renaming;
  for (const Range& range : loops) {
    const auto room = room_for(range.extent(), facts, facts.range_names());
    if (!room) turn.refuse("nothing sets a limit to loop {}", range.name);
    baked.shape.insert(baked.shape.begin() + std::ssize(leading), *room);
    leading.push_back(index_of(range) - range.start);
    copies.push_back(substitute(range, renaming));
    copies.back().name = turn.fresh(baked.name + ".bake");
    renaming[range.name] = index_of(copies.back());
  }
  baked.type = baked_type(baked, fill);
  require_modest(turn, baked, fill, work.arrays);

  Block block = site.before();
  append(block, with_leading_subscripts(others, baked, leading));
  Program result = replace_block(turn.program(), site, block);
  Block early{declare(baked, location)};
  append(early, nest(copies, substitute(with_leading_subscripts(fill, baked, leading), renaming),
                     location));
  result.body.insert(result.body.begin() + static_cast<std::ptrdiff_t>(work.statements),
                     early.begin(), early.end());
  return result;
}

}  // namespace

const MoveKind kBake{
    .name = "bake",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}},
               "fills it once, at build time, with a dimension for each loop that changes it",
               "it is not filled from [constants](models.md#constants-in-a-kernel) alone; it "
               "depends on an open size; it would be over 4 times their size"}},
    .play = bake,
    .offer = offer_temporary,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
