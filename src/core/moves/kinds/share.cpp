// share ARRAY LOOP copies into a GPU's shared memory what all the threads of a block read of an
// array during one run of a loop. For each way in which the array is read, it names the copy, the
// statement that fills it, and that statement's loops, of which the last runs along memory.
//
//     for i in 0..64 block(16):          ->      for i in 0..64 block(16):
//         for j in 0..64 block(16):                  for j in 0..64 block(16):
//             for k in 0..8:                             shared a.shared: f32[8, 64]
//                 sum += a[i, k] * b[k, j]               a.shared[k2, i2] = a[i2, k2]
//                                                        for k in 0..8:
//                                                            sum += a.shared[k, i] * b[k, j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The loops bound to threads around a site, outermost first.
std::vector<Loop> thread_loops_around(const Site& site) {
  std::vector<Loop> loops;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    const auto* loop = outer->stmt().as<Loop>();
    if (loop && loop->marks.binds_threads()) loops.insert(loops.begin(), *loop);
  }
  return loops;
}

class Sharer {
 public:
  Sharer(Turn& turn, const Site& site)
      : turn_(turn),
        array_(turn.buffer(0)),
        location_(site.stmt().location()),
        outside_(site.facts(turn.program())),
        buffers_(buffers_of(turn.program())) {
    const std::vector<Loop> loops = thread_loops_around(site);
    if (loops.empty()) turn.refuse("the loop is inside none that is bound to threads");
    if (buffers_written(loops.front().body).contains(array_.name))
      turn.refuse("the threads write it");
    for (const Loop& loop : loops) {
      threads_.push_back(loop.range);
    }
  }

  /// `inner` are the loops from the named one down to the statement.
  Stmt redirected(const Stmt& stmt, std::vector<Range> inner) {
    if (const auto* statement = stmt.as<Assign>()) {
      Assign changed = *statement;
      changed.value =
          replace_parts(changed.value, [&](const Expr& part) { return replacement(part, inner); });
      return Stmt::make(std::move(changed), stmt.location());
    }
    if (stmt.as<Loop>()) inner.push_back(stmt.as<Loop>()->range);
    return map_blocks(stmt, [&](Block block) {
      for (Stmt& each : block) {
        each = redirected(each, inner);
      }
      return block;
    });
  }

  const Block& fills() const { return fills_; }

 private:
  /// Takes the largest parts that read only the array and that several threads compute alike.
  std::optional<Expr> replacement(const Expr& part, std::vector<Range> ranges) {
    const auto is_unused = [&](const Range& range) { return !depends_on(part, range.name); };
    if (buffers_read(part) != Names{array_.name} || part.type() == Type::Bool ||
        (!part.as<Load>() && std::ranges::none_of(threads_, is_unused))) {
      return std::nullopt;
    }
    ranges.insert(ranges.end(), threads_.begin(), threads_.end());
    const Names all = names_of(ranges);
    std::erase_if(ranges, is_unused);
    const auto is_irregular = [&](const Range& range) {
      return range.step != 1 || !buffers_read(range).empty() ||
             std::ranges::any_of(all,
                                 [&](const std::string& name) { return depends_on(range, name); });
    };
    if (ranges.empty() || std::ranges::any_of(ranges, is_irregular)) return std::nullopt;
    const std::pair key(part, ranges);
    if (!copies_.contains(key)) copies_.emplace(key, copy_of(part, ranges));
    return copies_.at(key);
  }

  std::optional<Expr> copy_of(const Expr& part, const std::vector<Range>& ranges) {
    Buffer buffer{.type = stored_type_of(part), .is_shared = true};
    std::vector<Index> subscripts;
    for (const Range& range : ranges) {
      const auto room = outside_.constant_upper_bound(range.extent());
      if (!room) turn_.refuse("loop {} has no limit; split it first", range.name);
      buffer.shape.emplace_back(std::max<std::int64_t>(*room, 1));
      subscripts.push_back(index_of(range) - range.start);
    }
    // The facts already hold the ranges of the threads' loops.
    Facts facts = outside_;
    for (const Range& range : ranges) {
      if (!outside_.range_names().contains(range.name)) facts = facts.inside(range);
    }
    if (!can_speculate(part, facts, buffers_)) return std::nullopt;

    buffer.name = turn_.fresh(array_.name + ".shared");
    const std::string name = turn_.fresh(buffer.name + ".fill");
    std::vector<Range> loops = in_order_of_memory(part, ranges);
    Substitution renaming;
    for (Range& loop : loops) {
      const std::string fresh =
          turn_.fresh(array_.name + ".share." + loop.name.substr(loop.name.find('.') + 1));
      renaming[std::exchange(loop.name, fresh)] = Index::variable(fresh);
    }
    const Block store{assign(name, element(buffer, subscripts), part, location_)};
    fills_.push_back(declare(buffer, location_));
    append(fills_, nest(loops, substitute(store, renaming), location_));
    return read(buffer, subscripts);
  }

  /// Neighbouring threads take neighbouring iterations of the last loop.
  std::vector<Range> in_order_of_memory(const Expr& part, std::vector<Range> ranges) const {
    const Access access = uses_in({Stmt::make(Assign{.value = part})}).front().access;
    const Index offset = flat_offset(access.subscripts, array_.shape);
    auto best = ranges.end() - 1;
    int best_score = 0;
    for (auto range = ranges.begin(); range != ranges.end(); ++range) {
      const bool moves_last =
          !access.subscripts.empty() && depends_on(access.subscripts.back(), range->name);
      const int score = (stride_of(offset, range->name) == 1 ? 2 : 0) + (moves_last ? 1 : 0);
      if (score >= best_score) std::tie(best, best_score) = std::pair(range, score);
    }
    std::rotate(best, best + 1, ranges.end());
    return ranges;
  }

  Turn& turn_;
  Buffer array_;
  Location location_;
  Facts outside_;
  Buffers buffers_;
  std::vector<Range> threads_;
  std::map<std::pair<Expr, std::vector<Range>>, std::optional<Expr>> copies_;
  Block fills_;
};

Program share(Turn& turn) {
  const Site site = turn.loop(1);
  if (holds_array_code({site.stmt()})) turn.refuse("the loop's statements must be opened first");
  Sharer sharer(turn, site);
  const Stmt loop = sharer.redirected(site.stmt(), {});
  Block block = sharer.fills();
  if (block.empty()) turn.refuse("the loop reads no rectangle of it that is always in bounds");
  block.push_back(loop);
  return replace(turn.program(), site, block);
}

Offers offers_to_share(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop || thread_loops_around(site).empty()) return {};
  Offers offers;
  const Names written = buffers_written(thread_loops_around(site).front().body);
  for (const std::string& array : buffers_read(loop->body)) {
    if (!written.contains(array)) offers.push_back({array, loop->range.name});
  }
  return offers;
}

}  // namespace

const MoveKind kShare{
    .name = "share",
    .forms = {{MoveGroup::Gpus,
               {{"ARRAY"}, {"LOOP"}},
               "copies to shared memory what all the threads read of an array in one run of the "
               "loop",
               "the threads write it; it reads no limited rectangle that is always in bounds; "
               "some threads might not reach the copy"}},
    .play = share,
    .offer = offers_to_share,
    .traits = {.only_for = Hardware::Gpu, .reads_early = true},
};

}  // namespace dojo
