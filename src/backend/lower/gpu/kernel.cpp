#include "backend/lower/gpu/kernel.h"

#include <algorithm>

#include "backend/lower/gpu/storage.h"
#include "backend/lower/gpu/team.h"
#include "core/analysis/teams.h"
#include "support/text.h"

namespace dojo::lowering {
namespace {

/// A larger grid's blocks each take several of its points.
constexpr std::int64_t kMostBlocks = std::int64_t{1} << 20;

int threads_for(const Block& body, const Target& target) {
  const std::int64_t needed = threads_needed(body);
  if (needed > target.block_threads) {
    std::vector<std::string> bound;
    for_each_stmt(body, [&](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      if (loop && loop->marks.binds_threads()) bound.push_back(loop->range.name);
    });
    fail("a block would have {} threads, and the target {} allows {}; it runs {}", needed,
         target.name, target.block_threads, listed(bound));
  }
  return needed == 1 ? 1 : std::max(static_cast<int>(needed), kWarpThreads);
}

/// Gives each of the grid's indices its value at a point. The last changes fastest.
void define_indices(const std::vector<Range>& grid, const std::vector<Index>& extents,
                    const Index& point, Frame& frame) {
  Index rest = point;
  for (std::size_t depth = grid.size(); depth > 0; --depth) {
    const Range& range = grid[depth - 1];
    const Index& extent = extents[depth - 1];
    const Index position = depth == 1 ? rest : floor_mod(rest, extent);
    frame.add({code::Let{range.name, code::index(range.start + position)}});
    rest = Index::variable(frame.let("rest", code::index(floor_div(rest, extent))));
  }
}

}  // namespace

code::Launch lower_kernel(const std::vector<Range>& grid, const Block& body, const Setting& host) {
  Context& context = host.frame->context();
  std::vector<Index> extents;
  Index points = 1;
  for (const Range& range : grid) {
    points = points * extents.emplace_back(host.facts.simplify(max(range.extent(), 0)));
  }
  code::Launch launch{.thread = context.fresh("thread"),
                      .block = context.fresh("block"),
                      .threads = threads_for(body, context.target),
                      .written = buffers_written(body)};
  KernelMemory memory(launch, points, body, host);
  const std::string point = context.fresh("point");

  Frame frame(context);
  define_indices(grid, extents, Index::variable(point), frame);
  const Facts facts = host.facts.inside(grid).inside({launch.thread, 0, launch.threads});
  lower_for_block(body, memory, {&frame, facts});
  memory.require_room();

  const std::int64_t most = memory.most_blocks().value_or(kMostBlocks);
  const Index block = Index::variable(launch.block);
  launch.blocks = min(points, most);
  launch.body = frame.take();
  if (launch.blocks == points) {
    launch.body.insert(launch.body.begin(), {code::Let{point, code::index(block)}});
    return launch;
  }
  if (memory.has_common_arrays()) launch.body.push_back(code::effect(code::Primitive::Barrier));
  launch.body = {{code::For{{point, block, points, most}, std::nullopt, launch.body}}};
  return launch;
}

}  // namespace dojo::lowering
