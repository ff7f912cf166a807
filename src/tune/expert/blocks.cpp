#include "tune/expert/blocks.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/moves/build.h"
#include "tune/expert/contraction.h"
#include "tune/expert/nest.h"
#include "tune/expert/order.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// The rows of a tile may share one set of the first cache, which has room for few more than this.
constexpr std::int64_t kRowsInStep = 6;
constexpr std::int64_t kRowsInStepOfOneRegister = 8;
/// With fewer rows between them, reading the blocks again would cost more than it saves.
constexpr double kFewestRowsOfABand = 96;

/// A statement's sum runs over the same terms for `length` values of its index `index`.
struct SharedRun {
  std::string index;
  std::int64_t length = 0;
  Range blocks;
};

std::optional<SharedRun> run_in(const Range& blocks, const Assign& statement) {
  std::optional<SharedRun> found;
  const auto note = [&](const Atom& atom) {
    if (atom->kind != AtomKind::Quotient) return;
    const std::string* index = atom->operands[0].as_variable();
    const auto length = atom->operands[1].as_constant();
    if (index && length && names_of(statement.ranges).contains(*index))
      found = {*index, *length, blocks};
  };
  for_each_expr(blocks.stop, [&](const Expr& part) {
    if (!part.as<Load>()) return;
    for (const Index& subscript : part.as<Load>()->access.subscripts) {
      for_each_atom(subscript, note);
    }
  });
  return found;
}

std::optional<SharedRun> shared_run(const Assign& statement) {
  std::optional<SharedRun> found;
  for_each_expr(statement.value, [&](const Expr& part) {
    if (!found && part.as<Reduce>()) found = run_in(part.as<Reduce>()->ranges.front(), statement);
  });
  return found;
}

/// An opened statement, or several that share their loops.
struct BlockProduct {
  /// The loops that choose the blocks, those that reuse them, and the one along a block.
  Words choosing;
  Words rows;
  std::string lanes;
  std::int64_t length = 0;

  Words loops() const {
    Words all = choosing;
    all.insert(all.end(), rows.begin(), rows.end());
    all.push_back(lanes);
    return all;
  }
};

BlockProduct open_block_product(Player& player, const Assign& statement, const SharedRun& run) {
  const Words loops = player.play(moves::open(statement.name));
  BlockProduct product{.length = run.length};
  Words present;
  for (std::size_t place = 0; place < statement.ranges.size(); ++place) {
    const std::string& index = statement.ranges[place].name;
    if (index == run.index) {
      const Tiles parts = player.play(moves::split(loops[place], run.length));
      player.play(moves::simplify(parts.outer));
      present.insert(present.end(), {parts.outer, parts.inner});
      product.choosing.push_back(parts.outer);
      product.lanes = parts.inner;
    } else {
      present.push_back(loops[place]);
      (depends_on(run.blocks, index) ? product.choosing : product.rows).push_back(loops[place]);
    }
  }
  reorder_loops(player, present, product.loops());
  return product;
}

bool fuse_block_products(Player& player, const BlockProduct& first, const BlockProduct& second) {
  if (first.choosing.size() != second.choosing.size() || first.rows.size() != second.rows.size())
    return false;
  return player.attempt_all([&] {
    const Words firsts = first.loops();
    const Words seconds = second.loops();
    for (std::size_t level = 0; level < firsts.size(); ++level) {
      player.play(moves::fuse(firsts[level], seconds[level]));
    }
    for (const std::string& temporary : buffers_written(player.loop(first.lanes).body)) {
      player.attempt(moves::shrink(temporary));
    }
  });
}

class BlockTiler {
 public:
  BlockTiler(Player& player, BlockProduct product)
      : player_(player), product_(std::move(product)), top_(product_.choosing.front()) {}

  void run() {
    turn_blocks_across_lanes();
    if (!product_.rows.empty()) {
      merge_rows();
      cut_rows_in_bands();
    }
    mark();
  }

 private:
  /// The reads in the sums' innermost loops.
  std::vector<Use> factors() const {
    std::vector<Use> uses = uses_in(player_.loop(product_.lanes).body);
    std::erase_if(uses, [](const Use& use) {
      return use.writes || use.ranges.empty() || !depends_on(use.access, use.ranges.back().name);
    });
    return uses;
  }

  double extent_of(const std::string& loop) const {
    return player_.likely_extent(player_.loop(loop).range, player_.facts_at(loop).ranges());
  }

  void turn_blocks_across_lanes() {
    for (const Use& use : factors()) {
      const std::vector<Index>& subscripts = use.access.subscripts;
      if (subscripts.size() != 3 || subscripts[1] != Index::variable(product_.lanes)) continue;
      player_.attempt_all([&] {
        const std::string copy = player_.play(moves::stage(use.access.buffer, top_));
        const auto rank = std::ssize(buffers_of(player_.program()).at(copy).shape);
        player_.play(moves::transpose(copy, rank - 2, rank - 1));
        player_.attempt(moves::bake(copy));
      });
    }
  }

  void merge_rows() {
    product_.rows = {merge_contiguous_loops(player_, product_.rows.front())};
    for (;;) {
      const std::string inner = only_loop(player_.loop(product_.rows.back()).body)->range.name;
      if (inner == product_.lanes) return;
      product_.rows.push_back(inner);
    }
  }

  /// Each row of blocks reads all the rows of the dense operand, so they should stay in cache.
  void cut_rows_in_bands() {
    std::string& rows = product_.rows.front();
    const Buffers buffers = buffers_of(player_.program());
    double bytes = 0;
    for (const Use& use : factors()) {
      if (depends_on(use.access, rows))
        bytes = std::max(bytes, player_.likely_bytes(buffers.at(use.access.buffer)));
    }
    const double extent = extent_of(rows);
    const double bands =
        std::min(std::ceil(bytes / panel_budget(player_.target())), extent / kFewestRowsOfABand);
    const std::int64_t count = player_.choose_number(
        "bands " + top_, std::max(static_cast<std::int64_t>(bands), std::int64_t{1}),
        extent >= kFewestRowsOfABand ? std::vector<std::int64_t>{1, 2, 4}
                                     : std::vector<std::int64_t>{});
    if (count == 1) return;
    constexpr std::int64_t kUnit = 24;
    const auto units = std::ceil(extent / static_cast<double>(count * kUnit));
    const Tiles parts = player_.play(moves::split(rows, kUnit * static_cast<std::int64_t>(units)));
    rows = parts.inner;
    Words present = product_.choosing;
    present.push_back(parts.outer);
    reorder_loops(player_, present, {parts.outer});
  }

  void mark() {
    const std::int64_t lanes = lanes_of(player_, product_.lanes);
    const auto rows =
        static_cast<std::int64_t>(product_.rows.empty() ? 1 : extent_of(product_.rows.back()));
    const std::int64_t totals = player_.target().vector_registers * 3 / 4;
    const std::int64_t most = std::clamp<std::int64_t>(totals / std::min(rows, kRowsInStep), 1, 8);
    const std::int64_t across = (product_.length + lanes - 1) / lanes;
    const auto widest = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most)));
    const std::int64_t registers = player_.choose_number(
        "registers " + top_, std::min(across, widest), {std::min(across, 2 * widest)});
    player_.play(moves::vectorise(product_.lanes, registers * lanes));
    if (rows == 1) return;
    const std::int64_t room = std::max<std::int64_t>(totals / registers, 1);
    const std::int64_t usual = registers == 1 ? kRowsInStepOfOneRegister : kRowsInStep;
    const std::int64_t copies =
        player_.choose_number("rows " + top_, std::min({rows, room, usual}),
                              {std::min<std::int64_t>(room, 4), std::min<std::int64_t>(room, 8),
                               std::min<std::int64_t>(room, 12)});
    if (copies > 1) player_.attempt(moves::interleave(product_.rows.back(), copies));
  }

  Player& player_;
  BlockProduct product_;
  std::string top_;
};

bool has_gathering_read(const Assign& statement) {
  return std::ranges::any_of(uses_in({Stmt::make(statement)}), [](const Use& use) {
    return std::ranges::any_of(use.access.subscripts, reads_data);
  });
}

}  // namespace

void tile_block_products(Player& player) {
  std::vector<BlockProduct> products;
  for (const std::string& name : array_statements(player.program())) {
    if (!has_gathering_read(player.assign(name))) continue;
    player.attempt(moves::simplify(name));
    const Assign statement = player.assign(name);
    const std::optional<SharedRun> run = shared_run(statement);
    BlockProduct product;
    if (!run || !player.attempt_all([&] { product = open_block_product(player, statement, *run); }))
      continue;
    if (products.empty() || !fuse_block_products(player, products.back(), product))
      products.push_back(product);
  }
  for (const BlockProduct& product : products) {
    player.attempt_all([&] { BlockTiler(player, product).run(); });
  }
}

}  // namespace dojo::expert
