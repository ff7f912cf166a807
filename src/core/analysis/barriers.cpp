#include "core/analysis/barriers.h"

#include <algorithm>

namespace dojo {
namespace {

std::function<bool(const Use&, const Use&)> exempting_own(const IsCommon& is_common) {
  return [&is_common](const Use& use, const Use&) { return !is_common(use.access.buffer); };
}

Names only_common(Names buffers, const IsCommon& is_common) {
  std::erase_if(buffers, std::not_fn(is_common));
  return buffers;
}

/// A temporary inside a further serial loop is that loop's concern.
bool declares_common(const Block& block, const IsCommon& is_common, bool is_own_team) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    if (const auto* declaration = stmt.as<Declare>()) {
      return !is_own_team || is_common(declaration->buffer.name);
    }
    if (const auto* branch = stmt.as<If>()) {
      return declares_common(branch->then_block, is_common, is_own_team) ||
             declares_common(branch->else_block, is_common, is_own_team);
    }
    const auto* loop = stmt.as<Loop>();
    if (!loop || !loop->marks.binds_threads()) return false;
    const auto divides = [](const Stmt& inner) {
      return inner.as<Loop>() &&
             (inner.as<Loop>()->marks.binds_threads() || inner.as<Loop>()->marks.parallel);
    };
    return any_stmt(loop->body, divides) && declares_common(loop->body, is_common, false);
  });
}

}  // namespace

std::set<std::size_t> barriers_in(const Setting& setting, const Block& block,
                                  const IsCommon& is_common) {
  std::set<std::size_t> barriers;
  Block unfinished;
  Names written;
  Names touched;
  for (std::size_t position = 0; position < block.size(); ++position) {
    const Block next{block[position]};
    if (next.front().as<Declare>()) continue;
    Names writes = only_common(buffers_written(next), is_common);
    Names touches = only_common(buffers_mentioned(next), is_common);
    if ((intersects(writes, touched) || intersects(touches, written)) &&
        race_conflict(setting, unfinished, next, exempting_own(is_common))) {
      barriers.insert(position);
      unfinished.clear();
      written.clear();
      touched.clear();
    }
    append(unfinished, next);
    written.merge(writes);
    touched.merge(touches);
  }
  return barriers;
}

bool iterations_must_wait(const Setting& setting, const Loop& loop, const IsCommon& is_common) {
  return declares_common(loop.body, is_common, true) ||
         carried_conflict(setting, loop, exempting_own(is_common));
}

bool body_must_wait(const Stmt& stmt, const IsCommon& is_common) {
  const Names in_head = stmt.as<Loop>() ? buffers_read(stmt.as<Loop>()->range)
                                        : buffers_read(stmt.as<If>()->condition);
  return intersects(only_common(in_head, is_common), buffers_written({stmt}));
}

}  // namespace dojo
