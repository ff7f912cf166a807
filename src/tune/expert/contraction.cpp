#include "tune/expert/contraction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/moves/turn.h"
#include "tune/expert/loops.h"
#include "tune/expert/order.h"
#include "tune/expert/panels.h"

namespace dojo::expert {
namespace {

/// Blocks of a packed sum: long enough that adding up their totals costs little.
constexpr double kMostPackedTerms = 1024;
/// Limits on a tile whose totals wait in memory. Panels are packed again for each such tile.
constexpr std::int64_t kMostTotalRows = 1024;
constexpr double kMostTotalColumns = 512;
constexpr double kFewestColumns = 32;
/// With fewer, a thread would wait for the panels to arrive.
constexpr double kFewestRowsOfAThread = 48;
/// Blocks of a sum that is read in place: one that streams a row for each term, and any other.
constexpr std::int64_t kStreamedTerms = 4;
constexpr std::int64_t kStreamedTermsOfTile = 16;
constexpr std::int64_t kUnpackedTerms = 256;
/// What a search may try in their place.
constexpr std::array<std::int64_t, 5> kOtherPackedTerms{128, 256, 512, 1024, 2048};
constexpr std::array<std::int64_t, 5> kOtherUnpackedTerms{4, 8, 16, 32, 64};
/// One panel in so many may be padding.
constexpr std::int64_t kPanelsPerPadding = 20;
/// Addresses this far apart share a set of the first cache.
constexpr std::int64_t kBytesOfCacheWay = 4096;
/// As the choice of a tile's size, this means that there are no tiles.
constexpr std::int64_t kAll = 1 << 24;

/// The size of equal tiles, in whole `unit`s and at most about `most`, that cover an extent in a
/// number that `multiple` divides.
std::int64_t even_tile(double extent, double most, std::int64_t unit, int multiple = 1) {
  const double units = std::ceil(extent / static_cast<double>(unit));
  const double units_per_tile = std::max(1.0, std::floor(most / static_cast<double>(unit)));
  const double tiles = std::ceil(units / units_per_tile / multiple) * multiple;
  return unit * static_cast<std::int64_t>(std::ceil(units / tiles));
}

std::optional<std::int64_t> usual_terms(const Nest& nest, const Shape& shape,
                                        const Target& target) {
  const Roles roles = roles_of(nest, shape);
  const double terms = trips(roles.blocks) * trips(roles.terms);
  const bool is_long = !roles.blocks.empty();
  if (shape.packs) {
    const double fitting = panel_budget(target) / (2 * roles.panel_bytes * shape.width());
    // A window is cheap to read again for each panel, so then one panel may fill the cache.
    const bool slides = std::ranges::any_of(roles.terms.back()->operands, &Operand::is_window);
    if (!is_long && terms <= fitting * (slides ? 3 : 1)) return std::nullopt;
    const double most = std::min(fitting, kMostPackedTerms);
    return even_tile(roles.terms.front()->is_open ? most : terms, most, 16);
  }
  const bool is_wide = !nest.is_slight && roles.vector->extent > 2.0 * shape.width();
  const bool is_large =
      roles.vector->is_open || all_panel_bytes(nest, shape) > panel_budget(target);
  const double rows = trips(roles.reusing);
  if (!roles.panels_are_windows && is_wide && is_large && rows <= kThinRows) {
    // Widening a total to f64 costs more than adding to it, so a long sum does so half as often.
    return (rows > 1 ? kStreamedTermsOfTile : kStreamedTerms) * (is_long ? 2 : 1);
  }
  return is_long ? std::optional(kUnpackedTerms) : std::nullopt;
}

class Scheduler {
 public:
  Scheduler(Player& player, const Nest& nest, const Shape& shape)
      : player_(player),
        name_(nest.name),
        shape_(shape),
        roles_(roles_of(nest, shape)),
        innermost_(*spine_of(nest).back()),
        present_(names_of(free_loops(nest))),
        outside_(names_of(roles_.outer)),
        inside_(names_of(roles_.reusing)) {
    const auto is_interleaved = [&](const std::string& loop) { return shape_.copies_of(loop) > 1; };
    sort_by(outside_, is_interleaved);
    sort_by(inside_, is_interleaved);
    // A tile's own loops go inside everything else.
    if (!outside_.empty() && is_interleaved(outside_.back())) {
      inside_.push_back(outside_.back());
      outside_.pop_back();
    }
  }

  void run(const Nest& nest) {
    const double block_bytes = all_panel_bytes(nest, shape_);
    const std::vector<SharedLoop> sharing = sharing_loops(nest, shape_.vector);
    const bool fits = block_bytes * trips(roles_.outer) <= panel_budget(player_.target());
    const bool may_share = !sharing.empty() && (!shape_.is_on_tiles || roles_.blocks.empty());
    const bool packs_once =
        shape_.packs && may_share && player_.choose_whether("pack_once " + name_, fits, 1.1);
    const bool sinks = !roles_.blocks.empty() && !packs_once && !keeps_blocks_inside(block_bytes);
    const bool shares_rows = !packs_once && !sinks && give_threads_rows();
    if (!packs_once && (shape_.packs || sinks)) tile_columns(sinks, shares_rows);
    if (sinks) tile_rows();
    Words wanted = outside_;
    append(wanted, inside_);
    wanted.push_back(shape_.vector);
    reorder_loops(player_, present_, wanted);
    if (shape_.packs) {
      const Tiles panels = player_.play(moves::split(shape_.vector, shape_.width()));
      inside_.push_back(panels.outer);
      shape_.vector = panels.inner;
    }
    const Words finishing = sinks ? sink_tile_below_blocks() : Words{};
    Words fills;
    if (shape_.packs) {
      const Words terms = order_of_terms();
      Panels panels{name_, packs_once ? sharing.front().name : inside_.front(),
                    packs_once ? outside_ : Words{}};
      panels.dimensions.push_back(inside_.back());
      if (packs_once || !sinks) append(panels.dimensions, names_of(roles_.blocks));
      append(panels.dimensions, terms);
      fills = pack_panels(player_, panels, roles_, shape_);
      player_.attempt_all([&] { reorder_loops(player_, names_of(roles_.terms), terms); });
    }
    mark_shape(player_, shape_);
    if (!shape_.is_on_tiles) unroll_terms();
    for (const std::string& loop : finishing) {
      schedule_nest(player_, loop);
    }
    schedule_fills(player_, fills, innermost_.unit);
  }

 private:
  /// A sum that is blocked only because it might be long needs no totals in memory.
  bool keeps_blocks_inside(double block_bytes) const {
    if (shape_.is_on_tiles) return false;
    if (!shape_.packs)
      return block_bytes <= panel_budget(player_.target()) || roles_.panels_are_windows;
    const double panel_bytes = block_bytes / roles_.vector->extent * shape_.width();
    const bool may_grow = roles_.blocks.back()->is_open && roles_.terms.size() == 1;
    if (may_grow || panel_bytes > panel_budget(player_.target())) return false;
    // The other operand is read again for each tile of columns, so narrow ones starve the core.
    const double columns = panel_budget(player_.target()) / panel_bytes * shape_.width();
    const bool is_wide = columns >= std::min(kFewestColumns, roles_.vector->extent);
    return player_.choose_whether("whole_sum " + name_, is_wide || roles_.terms.size() > 1, 1.03);
  }

  Tiles split(const std::string& loop, std::int64_t size) {
    Tiles parts = player_.play(moves::split(loop, size));
    const auto place = std::ranges::find(present_, loop);
    *place = parts.inner;
    present_.insert(place, parts.outer);
    outside_.push_back(parts.outer);
    return parts;
  }

  /// Baked panels cost nothing to share, and rows divide more evenly than a few panels do.
  bool give_threads_rows() {
    const int threads = player_.target().threads;
    if (threads == 1 || !shape_.packs || !roles_.panels_are_constant || !outside_.empty() ||
        inside_.empty())
      return false;
    std::string& loop = inside_.front();
    const auto extent = player_.loop(loop).range.extent().as_constant();
    const double rows = trips(roles_.reusing);
    if (!extent || *extent < threads || rows < kFewestRowsOfAThread * threads) return false;
    const int copies = shape_.copies_of(loop);
    const auto all = static_cast<double>(*extent);
    const std::int64_t share = even_tile(all, all + copies, copies, threads);
    const double panels = std::ceil(roles_.vector->extent / shape_.width());
    const double by_columns = std::ceil(panels / threads) * shape_.width() / roles_.vector->extent;
    const bool is_fairer = static_cast<double>(share) / all <= by_columns;
    if (!player_.choose_whether("rows_to_threads " + name_, is_fairer, 1.05)) return false;
    loop = split(loop, share).inner;
    if (copies > 1) shape_.interleaved.front().loop = loop;
    return true;
  }

  /// As many columns at a time as keep their packed panels, or else their totals, in cache.
  void tile_columns(bool has_totals, bool threads_have_rows) {
    const Target& target = player_.target();
    const double terms = trips(roles_.terms) * (has_totals ? 1 : trips(roles_.blocks));
    double most = panel_budget(target) / (roles_.panel_bytes * terms);
    if (!shape_.packs) most = panel_budget(target) / 4 / (sizeof(float) * trips(roles_.reusing));
    // Constant panels are fetched a block ahead, so two blocks share the room.
    if (shape_.packs && roles_.panels_are_constant) most /= 2;
    if (shape_.packs && has_totals) most = std::min(most, kMostTotalColumns);

    const bool feeds_threads = !threads_have_rows && trips(roles_.outer) < 4.0 * target.threads &&
                               (shape_.packs || trips(roles_.reusing) > 1);
    const std::int64_t size =
        even_tile(roles_.vector->extent, most, shape_.width(), feeds_threads ? target.threads : 1);
    const std::int64_t roomy = even_tile(most, most, shape_.width());
    const std::int64_t columns =
        choose_panels(roles_.vector->is_open ? roomy : size) * shape_.width();
    const Index extent = player_.loop(shape_.vector).range.extent();
    if (extent.as_constant() && *extent.as_constant() <= columns) return;
    shape_.vector = split(shape_.vector, columns).inner;
  }

  /// Counted in panels, so that a choice still suits when the register tile changes.
  std::int64_t choose_panels(std::int64_t usual_columns) const {
    std::int64_t usual = usual_columns / shape_.width();
    const auto all = static_cast<std::int64_t>(std::ceil(roles_.vector->extent / shape_.width()));
    // A last tile that is short is padded in the weights, and a few rows gain nothing by wide ones.
    const bool is_thin =
        shape_.packs && roles_.panels_are_constant && trips(roles_.reusing) <= kThinRows;
    while (is_thin && usual < all && floor_mod(-all, usual) * kPanelsPerPadding > all)
      --usual;
    std::vector<std::int64_t> others{1, 2, 4, usual / 2, usual * 2};
    for (std::int64_t& panels : others) {
      panels = std::min(panels, all);
    }
    return player_.choose_number("panels " + name_, usual, others);
  }

  void unroll_terms() {
    const Loop loop = player_.loop(innermost_.name);
    if (loop.marks != Marks{} || innermost_.extent < 16) return;
    const std::int64_t copies = player_.choose_number("unroll " + name_, 1, {2, 4});
    if (copies > 1) player_.attempt(moves::unroll(innermost_.name, copies));
  }

  /// Every row of a tile has totals in memory until the last block, so their number is limited.
  void tile_rows() {
    const auto fewer = trips(roles_.reusing) > 256 ? std::vector<std::int64_t>{128, 256}
                                                   : std::vector<std::int64_t>{};
    auto room = static_cast<double>(player_.choose_number("rows " + name_, kMostTotalRows, fewer));
    const Words loops = std::exchange(inside_, {});

    for (const std::string& loop : loops | std::views::reverse) {
      const Range range = player_.loop(loop).range;
      const Facts facts = player_.facts_at(loop);
      const double extent = player_.likely_extent(range, facts.ranges());
      const auto limit = facts.constant_upper_bound(range.extent());
      if (limit && static_cast<double>(*limit) <= room) {
        inside_.insert(inside_.begin(), loop);
        room /= std::max<double>(static_cast<double>(*limit), 1);
      } else if (room >= 2) {
        const int copies = shape_.copies_of(loop);
        const bool is_guess = player_.is_guess(range.extent());
        const std::string inner =
            split(loop, even_tile(is_guess ? room : extent, room, copies)).inner;
        if (copies > 1) shape_.interleaved.front().loop = inner;
        inside_.insert(inside_.begin(), inner);
        room = 1;
      } else {
        outside_.insert(outside_.begin(), loop);
      }
    }
  }

  /// Moves the loops over blocks out past the tile's loops. Returns the nests that are left to
  /// clear the totals and to finish them off.
  Words sink_tile_below_blocks() {
    Words loops = inside_;
    loops.push_back(shape_.vector);
    const Words blocks = names_of(roles_.blocks);
    Words totals;
    for (const Stmt& stmt : player_.loop(loops.back()).body) {
      if (const auto* declaration = stmt.as<Declare>()) totals.push_back(declaration->buffer.name);
    }
    Words others;
    std::map<std::string, std::string> renamed;
    for (const std::string& loop : loops | std::views::reverse) {
      for (const std::string& total : totals) {
        player_.play(moves::lift(total));
      }
      const Block body = player_.loop(loop).body;
      const auto finish = handle_of(body.back());
      const std::string finishing = player_.play(moves::fission(loop, finish.value_or("")));
      const std::string summing = player_.play(moves::fission(loop, blocks.front()));
      for (std::size_t count = 0; count < blocks.size(); ++count) {
        player_.play(moves::interchange(summing));
      }
      renamed[loop] = summing;
      others = {loop, finishing};
    }
    for (std::string& loop : inside_) {
      loop = renamed.at(loop);
    }
    shape_.vector = renamed.at(shape_.vector);
    for (Interleaving& interleaving : shape_.interleaved) {
      interleaving.loop = renamed.at(interleaving.loop);
    }
    return others;
  }

  /// A window's short loops go outside the one over channels, or else its columns outside its rows.
  /// Innermost they would be unrolled, and the C compiler would spill accumulators to keep the
  /// overlapping broadcasts.
  Words order_of_terms() const {
    const std::vector<const Nest*>& terms = roles_.terms;
    Words order = names_of(terms);
    if (terms.size() < 2 || innermost_.unit || roles_.has_quantised_weights ||
        std::ranges::any_of(innermost_.operands, &Operand::is_guarded))
      return order;
    const bool has_channels = terms.front()->extent >= 4 * terms.back()->extent;
    const bool slides =
        roles_.panels_are_constant && std::ranges::any_of(innermost_.operands, &Operand::is_window);
    const bool is_better = !has_channels || !thrashes_along(*terms.front());
    if ((has_channels || slides) &&
        player_.choose_whether("window_outside " + name_, is_better, 1.05)) {
      std::ranges::rotate(order, has_channels ? order.begin() + 1 : order.end() - 1);
    }
    return order;
  }

  /// Whether the broadcasts of one pass along the loop would fall in too few sets of the first
  /// cache to be there for the window's next tap.
  bool thrashes_along(const Nest& channels) const {
    const Target& target = player_.target();
    return std::ranges::any_of(innermost_.operands, [&](const Operand& operand) {
      const double step = std::abs(operand.stride(channels.name)) * operand.element_bytes;
      if (operand.uses(roles_.vector->name) || !(step >= target.cache_line_bytes)) return false;
      const auto spacing = std::gcd(static_cast<std::int64_t>(step), kBytesOfCacheWay);
      return spacing >= kBytesOfCacheWay / 4 &&
             channels.extent * static_cast<double>(spacing) > static_cast<double>(target.l1_bytes);
    });
  }

  Player& player_;
  std::string name_;
  Shape shape_;
  Roles roles_;
  const Nest& innermost_;
  /// The free loops as they stand; those that go outside a block of panels; those that go inside.
  Words present_;
  Words outside_;
  Words inside_;
};

}  // namespace

double panel_budget(const Target& target) { return static_cast<double>(target.l2_bytes) / 2; }

double all_panel_bytes(const Nest& nest, const Shape& shape) {
  const Roles roles = roles_of(nest, shape);
  return roles.panel_bytes * roles.vector->extent * trips(roles.terms) * trips(roles.blocks);
}

bool is_contraction(const Nest& nest, const Shape& shape) {
  const std::vector<const Nest*> loops = free_loops(nest);
  const Nest& innermost = *spine_of(nest).back();
  const auto is_a_panel = [&](const Operand& operand) {
    return is_panel(operand, innermost, shape.vector);
  };
  return std::ranges::find(loops, shape.vector, &Nest::name) != loops.end() &&
         innermost.inner.empty() && &innermost != loops.back() &&
         std::ranges::any_of(innermost.operands, is_a_panel);
}

std::optional<std::int64_t> terms_per_block(const Player& player, const Nest& nest,
                                            const Shape& shape) {
  if (!is_contraction(nest, shape)) return std::nullopt;
  const Roles roles = roles_of(nest, shape);
  const double terms = trips(roles.blocks) * trips(roles.terms);
  std::vector<std::int64_t> others;
  if (roles.blocks.empty()) others.push_back(kAll);
  for (const std::int64_t most : shape.packs ? kOtherPackedTerms : kOtherUnpackedTerms) {
    const bool is_worth_cutting =
        terms >= 2.0 * static_cast<double>(most) && !roles.panels_are_windows;
    if (is_worth_cutting) others.push_back(even_tile(terms, static_cast<double>(most), 4));
  }
  const std::int64_t rule = usual_terms(nest, shape, player.target()).value_or(kAll);
  const std::int64_t taken = player.choose_number("terms " + nest.name, rule, others);
  return taken == kAll ? std::nullopt : std::optional(taken);
}

void schedule_contraction(Player& player, const Nest& nest, const Shape& shape) {
  if (!copy_broadcast_operand(player, nest, shape)) return Scheduler(player, nest, shape).run(nest);
  const Nest changed = describe(player, nest.name);
  Scheduler(player, changed, shape).run(changed);
}

}  // namespace dojo::expert
