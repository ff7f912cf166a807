// The moves that change how a temporary is laid out. Dimensions are counted from 0.
//
// transpose TEMPORARY A B swaps two dimensions. pad TEMPORARY DIMENSION EXTRA lengthens one, so
// that rows start on a cache line or fall in different cache sets.
#include <algorithm>

#include "core/ir/traverse.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

std::size_t dimension(const Turn& turn, std::size_t position, const Buffer& buffer) {
  if (buffer.shape.empty()) turn.refuse("{} is a scalar", buffer.name);
  return static_cast<std::size_t>(turn.number(position, 0, std::ssize(buffer.shape) - 1));
}

Program transpose(Turn& turn) {
  const Site site = turn.temporary(0);
  Buffer buffer = site.stmt().as<Declare>()->buffer;
  const std::size_t a = dimension(turn, 1, buffer);
  const std::size_t b = dimension(turn, 2, buffer);
  if (a == b) turn.refuse("the two dimensions are the same");
  std::swap(buffer.shape[a], buffer.shape[b]);
  Block block = site.before();
  block.push_back(at(site, Declare{buffer}));
  append(block, rewrite_accesses(site.after(), buffer.name, [&](Access access) {
           std::swap(access.subscripts[a], access.subscripts[b]);
           return access;
         }));
  return replace_block(turn.program(), site, block);
}

Program pad(Turn& turn) {
  const Site site = turn.temporary(0);
  Buffer buffer = site.stmt().as<Declare>()->buffer;
  Index& padded = buffer.shape[dimension(turn, 1, buffer)];
  padded = padded + turn.number(2, 1, 4096);
  if (has_checked_use(uses_of(buffer.name, site.after()))) {
    turn.refuse("its subscripts are tested against its shape as they are used");
  }
  for_each_stmt(site.after(), [&](const Stmt& stmt) {
    // Opening such a statement may copy the whole array, and nothing has written the padding.
    const auto* update = stmt.as<Assign>();
    if (update && !update->ranges.empty() && update->target.buffer == buffer.name &&
        buffers_read(Block{stmt}).contains(buffer.name)) {
      turn.refuse("{} updates it as an array; open that first", update->name);
    }
  });
  return replace(turn.program(), site, {at(site, Declare{buffer})});
}

std::ptrdiff_t rank_at(const Site& site) {
  const auto* declaration = site.stmt().as<Declare>();
  return declaration ? std::ssize(declaration->buffer.shape) : 0;
}

Offers offer_transposes(const Site& site) {
  Offers offers;
  for (std::ptrdiff_t a = 0; a + 1 < rank_at(site); ++a) {
    offers.push_back(
        {site.stmt().as<Declare>()->buffer.name, std::to_string(a), std::to_string(a + 1)});
  }
  return offers;
}

Offers offer_pads(const Site& site) {
  if (rank_at(site) < 2) return {};
  const std::string& name = site.stmt().as<Declare>()->buffer.name;
  const std::string last = std::to_string(rank_at(site) - 1);
  return {{name, last, "1"}, {name, last, "16"}};
}

}  // namespace

const MoveKind kTranspose{
    .name = "transpose",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}, {"A"}, {"B"}},
               "swaps two dimensions, counted from 0",
               "they are the same"}},
    .play = transpose,
    .offer = offer_transposes,
};
const MoveKind kPad{
    .name = "pad",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}, {"DIMENSION"}, {"EXTRA"}},
               "lengthens a dimension",
               "its subscripts are checked; an array statement updates it"}},
    .play = pad,
    .offer = offer_pads,
};

}  // namespace dojo
