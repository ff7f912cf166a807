#include "tune/expert/gpu/products.h"

#include <algorithm>

#include "core/analysis/teams.h"
#include "tune/expert/gpu/tiles.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// A side of this length wastes little in its last tile, so no more loops are merged into it.
constexpr double kAmpleSide = 1024;
/// Rows of shared memory that are this much longer start in different banks, and stay aligned.
constexpr std::int64_t kBankPadding = 4;

class ProductScheduler {
 public:
  ProductScheduler(Player& player, const Nest& nest, const Product& product)
      : player_(player), nest_(nest), product_(product), grid_(names_of(product.batch)) {}

  void run() {
    gather_sides();
    const BlockTile tile = choose_tile(player_, nest_.name, sizes());
    const Tiles rows = player_.play(moves::split(rows_, tile.rows.length()));
    const Tiles columns = player_.play(moves::split(columns_, tile.columns.length()));
    player_.play(moves::interchange(rows.inner));
    grid_.insert(grid_.end(), {rows.outer, columns.outer});
    bind_to_grid(player_, grid_);

    const std::string& sum = free_loops(nest_).back()->inner.front().name;
    while (player_.attempt(moves::speculate(sum))) {
    }
    bind_to_threads(player_, rows.inner, tile.rows.threads, tile.rows.each);
    bind_to_threads(player_, columns.inner, tile.columns.threads, tile.columns.each);
    share_operands(player_.play(moves::split(product_.terms->name, tile.depth)).inner, tile.depth);
  }

 private:
  /// Leaves one loop for each side. The loops that are not merged into those join the grid.
  void gather_sides() {
    Words wanted = grid_;
    std::ranges::copy(names_of(product_.rows), std::back_inserter(wanted));
    std::ranges::copy(names_of(product_.columns), std::back_inserter(wanted));
    reorder_loops(player_, names_of(free_loops(nest_)), wanted);
    const Words rows = merge_outward(player_, names_of(product_.rows), kAmpleSide);
    const Words columns = merge_outward(player_, names_of(product_.columns), kAmpleSide);
    Words present = rows;
    present.insert(present.end(), columns.begin(), columns.end());
    rows_ = rows.back();
    columns_ = columns.back();
    Words rest = present;
    std::erase(rest, rows_);
    rest.pop_back();
    reorder_loops(player_, present, rest);
    grid_.insert(grid_.end(), rest.begin(), rest.end());
  }

  double extent_of(const std::string& loop) const {
    return player_.likely_extent(player_.loop(loop).range, player_.facts_at(loop).ranges());
  }

  ProductSizes sizes() const {
    const Nest& element = *free_loops(nest_).back();
    ProductSizes sizes{.rows = extent_of(rows_),
                       .columns = extent_of(columns_),
                       .terms = trips_within(element),
                       .sums = product_.terms->accumulators,
                       .registers = 0,
                       .row_bytes = 0,
                       .column_bytes = 0};
    sizes.batch = trips(free_loops(nest_)) / sizes.rows / sizes.columns;
    const Buffers buffers = buffers_of(player_.program());
    Names sums;
    for (const Use& use : uses_in(player_.loop(element.inner.front().name).body)) {
      if (!use.accumulate || !use.access.subscripts.empty() ||
          !sums.insert(use.access.buffer).second)
        continue;
      sizes.registers += std::max(byte_size(buffers.at(use.access.buffer).type) / 4, 1);
    }
    for (const Operand& operand : product_.terms->operands) {
      (operand.uses(element.name) ? sizes.column_bytes : sizes.row_bytes) +=
          std::max(operand.element_bytes, 4);
    }
    return sizes;
  }

  void share_operands(const std::string& terms, std::int64_t depth) {
    Names arrays;
    for (const Operand& operand : product_.terms->operands) {
      arrays.insert(operand.buffer);
    }
    const Names before = buffers_declared(player_.program().body);
    for (const std::string& array : arrays) {
      player_.attempt(moves::share(array, terms));
    }
    for (const auto& [name, buffer] : buffers_of(player_.program())) {
      if (!buffer.is_shared || before.contains(name)) continue;
      // Only f32 is loaded four at a time.
      player_.attempt(moves::widen(name));
      lay_out(buffer);
    }
    if (player_.choose_whether("unroll " + nest_.name, true, 1.1))
      player_.attempt(moves::unroll(terms, depth));
  }

  void lay_out(const Buffer& shared) {
    const Use fill = uses_of(shared.name, player_.program().body).front();
    const std::string& along_memory = fill.ranges.back().name;
    // With room for a whole tile, threads past the end need no test in the inner loop.
    const std::int64_t length = shared.shape.back().as_constant().value_or(1);
    std::int64_t padding =
        power_of_two(static_cast<double>((2 * length) - 1), 4, kMostBlockThreads) - length;
    if (!depends_on(fill.access.subscripts.back(), along_memory)) padding += kBankPadding;
    if (padding > 0)
      player_.attempt(moves::pad(shared.name, std::ssize(shared.shape) - 1, padding));
    // Neighbouring threads read neighbouring elements anyway, unless each can load four at once.
    const Buffers buffers = buffers_of(player_.program());
    const Access source = uses_in({fill.stmt}).front().access;
    if (stride_of(flat_offset(source.subscripts, buffers.at(source.buffer).shape), along_memory) ==
        1) {
      player_.attempt(moves::vectorise(along_memory, 4));
    }
  }

  Player& player_;
  const Nest& nest_;
  const Product& product_;
  Words grid_;
  std::string rows_;
  std::string columns_;
};

}  // namespace

void schedule_product(Player& player, const Nest& nest, const Product& product) {
  ProductScheduler(player, nest, product).run();
}

}  // namespace dojo::expert
