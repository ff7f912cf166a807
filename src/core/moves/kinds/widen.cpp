// widen TEMPORARY stores a narrow temporary in the type that it computes as. Each element is then
// converted once, when it is written, and not each time that it is read.
//
//     p: f16[64]                       ->      p: f32[64]
//     p[k] = w[k, j]                           p[k] = w[k, j]
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program widen(Turn& turn) {
  const Site site = turn.temporary(0);
  const Buffer narrow = site.stmt().as<Declare>()->buffer;
  Buffer wide = narrow;
  wide.type = compute_type(narrow.type);
  if (wide.type == narrow.type) turn.refuse("it computes as the type that it has");

  const Block rounding = rewrite_stmts(site.after(), [&](const Stmt& stmt) {
    const auto* store = stmt.as<Assign>();
    if (!store || store->target.buffer != narrow.name) return Block{stmt};
    if (store->accumulate) turn.refuse("{} accumulates into it, and rounds each time", store->name);
    Assign changed = *store;
    if (stored_type_of(changed.value) != narrow.type)
      changed.value = cast(narrow.type, changed.value);
    return Block{Stmt::make(std::move(changed), stmt.location())};
  });
  Block block = site.before();
  block.push_back(declare(wide, site.stmt().location()));
  append(block, with_loads_of(rounding, wide));
  return replace_block(turn.program(), site, block);
}

Offers offers_to_widen(const Site& site) {
  const auto* declaration = site.stmt().as<Declare>();
  if (!declaration || compute_type(declaration->buffer.type) == declaration->buffer.type) return {};
  return {{declaration->buffer.name}};
}

}  // namespace

const MoveKind kWiden{
    .name = "widen",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}},
               "stores it in the type that it computes as, so that no read converts it",
               "it is not narrow; a statement accumulates into it"}},
    .play = widen,
    .offer = offers_to_widen,
};

}  // namespace dojo
