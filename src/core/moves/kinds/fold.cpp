// fold TEMPORARY DIMENSION [SIZE] keeps a rolling window of a dimension along which one loop
// slides; by default the shortest that holds all that is live.
//
//     t: f32[N]                        ->      t: f32[2]
//     for i in 0..N:                           for i in 0..N:
//         t[i] = x[i]                              t[i % 2] = x[i]
//         if i >= 1:                               if i >= 1:
//             y[i] = t[i - 1] + t[i]                   y[i] = t[(i - 1) % 2] + t[i % 2]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/sweeps.h"

namespace dojo {
namespace {

constexpr std::int64_t kLongestFold = 1024;

/// The statements after a declaration that use the temporary.
Block users_of(const Site& declaration) {
  const std::string& name = declaration.stmt().as<Declare>()->buffer.name;
  Block users = declaration.after();
  std::erase_if(users, [&](const Stmt& stmt) { return !buffers_mentioned({stmt}).contains(name); });
  return users;
}

/// Elements can share a place if the loop is done with each before it touches one `size` further.
class Window {
 public:
  Window(const Turn& turn, const Site& site, const Loop& loop, std::size_t dimension) {
    const std::vector<Use> uses = uses_of(turn.word(0), loop.body);
    if (has_checked_use(uses)) turn.refuse("its subscripts are tested as they are used");
    facts_ = site.facts(turn.program()).inside(loop.range);
    const auto span = span_of(uses, dimension, facts_);
    if (!span) turn.refuse("no limit is known for what an iteration of {} uses", loop.range.name);

    const Range later{loop.range.name + "'", index_of(loop.range), loop.range.stop};
    facts_ = facts_.inside(later);
    lead_ = span->high - substitute(span->low, {{loop.range.name, index_of(later)}});
  }

  bool overflows(std::int64_t size) const { return !facts_.proves_at_most(lead_, size - 1); }

 private:
  Facts facts_;
  /// From the lowest element that some iteration uses to the highest that has been used by then.
  Index lead_;
};

Program fold_temporary(Turn& turn) {
  const Site site = turn.temporary(0);
  Buffer buffer = site.stmt().as<Declare>()->buffer;
  if (buffer.shape.empty()) turn.refuse("{} is a scalar", buffer.name);
  const auto dimension = static_cast<std::size_t>(turn.number(1, 0, std::ssize(buffer.shape) - 1));
  const Block users = users_of(site);
  const Loop* loop = only_loop(users);
  if (!loop) turn.refuse("its uses are not all in one loop");
  require_sweep(turn, *loop);

  const Window window(turn, site, *loop, dimension);
  const bool is_given = turn.argument_count() > 2;
  const std::int64_t most = is_given ? turn.number(2, 1, kLongestFold) : kLongestFold;
  const auto size = least_without(is_given ? most : 1, most,
                                  [&](std::int64_t length) { return window.overflows(length); });
  if (!size) turn.refuse("loop {} does not keep to a window of {}", loop->range.name, most);
  if (site.facts(turn.program()).proves_at_most(buffer.shape[dimension], *size)) {
    turn.refuse("it is no longer than its window of {}", *size);
  }

  buffer.shape[dimension] = *size;
  Block block = site.before();
  block.push_back(at(site, Declare{buffer}));
  append(block, rewrite_accesses(site.after(), buffer.name, [&](Access access) {
           access.subscripts[dimension] = floor_mod(access.subscripts[dimension], *size);
           return access;
         }));
  return replace_block(turn.program(), site, block);
}

Offers offers_to_fold(const Site& site) {
  const auto* declaration = site.stmt().as<Declare>();
  if (!declaration || declaration->buffer.shape.empty() || !only_loop(users_of(site))) return {};
  Offers offers;
  for (std::size_t dimension = 0; dimension < declaration->buffer.shape.size(); ++dimension) {
    offers.push_back({declaration->buffer.name, std::to_string(dimension)});
  }
  return offers;
}

}  // namespace

const MoveKind kFold{
    .name = "fold",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}, {"DIMENSION"}, {"SIZE", Need::Optional}},
               "keeps only a rolling window of a dimension; by default the shortest",
               "its uses are not all in one loop; they keep to no such window"}},
    .play = fold_temporary,
    .offer = offers_to_fold,
};

}  // namespace dojo
