// shrink TEMPORARY moves a declaration into the innermost loop whose iterations share none of its
// elements, and cuts it down to what one iteration touches.
//
//     t: f32[N]                ->      for i in 0..N:
//     for i in 0..N:                       t: f32
//         t[i] = x[i]                      t = x[i]
//         y[i] = t[i]                      y[i] = t
#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

class Shrinker {
 public:
  Shrinker(const Program& program, const Stmt& declaration)
      : program_(program), declaration_(declaration), buffer_(declaration.as<Declare>()->buffer) {}

  /// Puts the declaration into `block`, as deep as it can go.
  Block place_in(Block block, const Facts& facts) {
    const auto mentions = [&](const Stmt& stmt) {
      return buffers_mentioned({stmt}).contains(buffer_.name);
    };
    const auto first = std::ranges::find_if(block, mentions);
    if (first == block.end()) {
      changed_ = true;
      return block;
    }
    const Loop* loop = first->as<Loop>();
    if (loop && std::ranges::count_if(block, mentions) == 1 && is_private_to(*loop, facts)) {
      changed_ = true;
      const Block body = place_in(loop->body, facts.inside(loop->range));
      *first = Stmt::make(Loop{loop->range, loop->marks, body}, first->location());
      return block;
    }
    Block result(block.begin(), first);
    append(result, cut_down(Block(first, block.end()), facts));
    return result;
  }

  bool changed() const { return changed_; }

 private:
  bool is_private_to(const Loop& loop, const Facts& facts) const {
    const auto is_other = [&](const Use& a, const Use&) { return a.access.buffer != buffer_.name; };
    return !buffers_read(loop.range).contains(buffer_.name) &&
           (starts_afresh(loop.body) || !carried_conflict({program_, facts}, loop, is_other));
  }

  /// Whether the first statement to use it is an array statement that overwrites all of it.
  bool starts_afresh(const Block& body) const {
    const auto first = std::ranges::find_if(
        body, [&](const Stmt& stmt) { return buffers_mentioned({stmt}).contains(buffer_.name); });
    const auto* statement = first == body.end() ? nullptr : first->as<Assign>();
    return statement && !buffer_.shape.empty() && writes_all_of(*statement, buffer_) &&
           !reads_buffer(*first, buffer_.name);
  }

  /// The declaration, with the least shape that `users` need, and then `users`.
  Block cut_down(Block users, const Facts& facts) {
    const std::vector<Use> uses = uses_of(buffer_.name, users);
    Buffer buffer = buffer_;
    for (std::size_t after = buffer.shape.size(); after > 0 && !has_checked_use(uses); --after) {
      const std::size_t dimension = after - 1;
      const auto span = span_of(uses, dimension, facts);
      if (!span) continue;
      const auto extent = room_for(span->high - span->low + 1, facts, {});
      if (!extent || !is_smaller(*extent, buffer.shape[dimension], facts)) continue;
      changed_ = true;
      const auto offset = static_cast<std::ptrdiff_t>(dimension);
      const bool vanishes = *extent == 1;
      buffer.shape[dimension] = *extent;
      if (vanishes) buffer.shape.erase(buffer.shape.begin() + offset);
      users = rewrite_accesses(users, buffer.name, [&](Access access) {
        access.subscripts[dimension] = access.subscripts[dimension] - span->low;
        if (vanishes) access.subscripts.erase(access.subscripts.begin() + offset);
        return access;
      });
    }
    users.insert(users.begin(), declare(buffer, declaration_.location()));
    return users;
  }

  static bool is_smaller(const Index& extent, const Index& dimension, const Facts& facts) {
    if (extent == 1 || (extent.as_constant() && !dimension.as_constant())) return true;
    return facts.proves_at_most(extent + 1, dimension);
  }

  const Program& program_;
  Stmt declaration_;
  Buffer buffer_;
  bool changed_ = false;
};

Program shrink(Turn& turn) {
  const Site site = turn.temporary(0);
  if (!buffers_read(Block{site.stmt()}).empty()) turn.refuse("its shape is read from data");
  Shrinker shrinker(turn.program(), site.stmt());
  Block block = site.before();
  append(block, shrinker.place_in(site.after(), site.facts(turn.program())));
  if (!shrinker.changed()) turn.refuse("all of it is live at once");
  return replace_block(turn.program(), site, block);
}

}  // namespace

const MoveKind kShrink{
    .name = "shrink",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}},
               "declares it in the innermost loop possible, as small as possible",
               "all of it is live at once"}},
    .play = shrink,
    .offer = offer_temporary,
};

}  // namespace dojo
