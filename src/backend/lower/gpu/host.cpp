#include "backend/lower/gpu/host.h"

#include <algorithm>

#include "backend/lower/gpu/kernel.h"
#include "backend/lower/memory.h"
#include "backend/lower/values.h"
#include "core/analysis/teams.h"
#include "core/ir/control.h"

namespace dojo::lowering {
namespace {

code::Statements host_block(const Block& block, Setting setting, const Facts& facts) {
  Frame frame = setting.frame->nested();
  setting.frame = &frame;
  setting.facts = facts;
  lower_on_host(block, setting);
  return frame.take();
}

void lower_around_grid(const Stmt& stmt, const Setting& setting) {
  if (const auto* branch = stmt.as<If>()) {
    const Expr& test = branch->condition;
    const code::Value condition = value(test, setting.scope(0));
    setting.frame->add(
        {code::Branch{condition, host_block(branch->then_block, setting, setting.facts.given(test)),
                      host_block(branch->else_block, setting, setting.facts.given(test, false))}});
    return;
  }
  const Loop* loop = stmt.as<Loop>();
  if (loop->marks.level != GpuLevel::Grid) {
    add_loop(*loop, loop->range, false, setting,
             [&](const Setting& inside) { lower_on_host(loop->body, inside); });
    return;
  }
  std::vector<Range> grid{loop->range};
  while (has_grid_loop(loop->body)) {
    loop = loop->body.front().as<Loop>();
    grid.push_back(loop->range);
  }
  setting.frame->add({lower_kernel(grid, loop->body, setting)});
}

}  // namespace

void lower_on_host(const Block& block, const Setting& setting) {
  const auto launches = [](const Stmt& stmt) { return has_grid_loop({stmt}); };
  std::vector<int> regions;
  for (auto first = block.begin(); first != block.end();) {
    const auto end = std::find_if(first, block.end(), launches);
    const Names needed_later = buffers_mentioned({end, block.end()});
    Block between;
    for (; first != end; ++first) {
      const auto* declaration = first->as<Declare>();
      if (declaration && needed_later.contains(declaration->buffer.name)) {
        regions.push_back(allocate_for_all_kernels(declaration->buffer, setting.scope(0)));
      } else {
        between.push_back(*first);
      }
    }
    if (!buffers_written(between).empty() || has_raise(between))
      setting.frame->add({lower_kernel({}, between, setting)});
    if (first != block.end()) lower_around_grid(*first++, setting);
  }
  setting.frame->context().idle_regions.insert(regions.begin(), regions.end());
}

}  // namespace dojo::lowering
