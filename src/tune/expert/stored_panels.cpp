#include "tune/expert/stored_panels.h"

#include <algorithm>
#include <array>

#include "core/analysis/contraction.h"
#include "core/moves/build.h"
#include "tune/expert/loops.h"
#include "tune/expert/order.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

/// Up to so many rows, a product waits for its weights as much as for its arithmetic.
constexpr std::int64_t kFewRows = 16;
constexpr std::int64_t kUsualFewRows = 8;
/// With so many rows, to widen a panel once costs less than to widen each load.
constexpr std::int64_t kRowsWorthWidening = 64;
constexpr std::int64_t kUnrolledSteps = 4;
constexpr std::int64_t kMostStepsOfNibbles = 32;
constexpr std::int64_t kLongestRun = 128;
constexpr std::int64_t kMostStreams = 4;
constexpr std::int64_t kTermsAhead = 32;
/// Among so many, it does not matter that the last stream is short.
constexpr std::int64_t kManyPanels = 32;

/// Whose subscripts are `index // width` and `index % width`.
struct PanelOperand {
  Access access;
  std::string index;
  std::int64_t width = 0;
};

std::optional<PanelOperand> as_panel_operand(const Use& use, const Assign& statement) {
  if (use.writes || use.access.checked || use.ranges.size() == statement.ranges.size())
    return std::nullopt;
  const std::vector<Index>& subscripts = use.access.subscripts;
  for (const Index& subscript : subscripts) {
    const std::vector<Term>& terms = subscript.terms();
    if (terms.size() != 1 || terms[0].factors[0]->kind != AtomKind::Quotient) continue;
    const std::vector<Index>& parts = terms[0].factors[0]->operands;
    const std::string* index = parts[0].as_variable();
    if (index && parts[1].as_constant() && subscript == floor_div(parts[0], parts[1]) &&
        names_of(statement.ranges).contains(*index) &&
        std::ranges::count(subscripts, floor_mod(parts[0], parts[1])) == 1) {
      return PanelOperand{use.access, *index, *parts[1].as_constant()};
    }
  }
  return std::nullopt;
}

std::optional<PanelOperand> panel_operand_of(const Assign& statement) {
  for (const Use& use : uses_in({Stmt::make(statement)})) {
    if (auto operand = as_panel_operand(use, statement)) return operand;
  }
  return std::nullopt;
}

/// The last of the statement's ranges that share the operand.
std::optional<Range> rows_of(const Assign& statement, const PanelOperand& operand) {
  std::optional<Range> rows;
  for (const Range& range : statement.ranges) {
    if (!depends_on(operand.access, range.name)) rows = range;
  }
  return rows;
}

class PanelTiler {
 public:
  /// `rows` is how many there are likely to be.
  PanelTiler(Player& player, const std::string& statement, std::int64_t rows)
      : player_(player),
        statement_(player.assign(statement)),
        operand_(*panel_operand_of(statement_)),
        rows_(rows) {}

  void run() {
    open_in_order();
    mark_terms();
    choose_tile();
    if (!unit_ && rows_ >= kRowsWorthWidening) widen_panel();
    player_.play(moves::vectorise(lanes_, registers_ * lanes_of(player_, lanes_)));
    if (copies_ > 1) player_.play(moves::interleave(row_loops_.back(), copies_));
    if (rows_ == 1) read_several_streams();
    if (rows_ > 1 && rows_ <= kFewRows) fetch_next_panel();
    // The loop is shared at any size, and each call then tests whether it has enough work.
    if (player_.target().threads > 1 && player_.facts_at(panels_).ranges().empty())
      player_.attempt(moves::parallel(panels_));
  }

 private:
  /// A sum of floats in equal blocks has half the rounding error of one run, for 2% of its time.
  std::optional<Blocks> blocks_of_sum() const {
    const std::vector<Contraction> products = contractions_in(Stmt::make(statement_));
    if (player_.program().strict || products.size() != 1 || products[0].terms.size() != 1)
      return std::nullopt;
    const Range& terms = products[0].terms.front();
    const std::int64_t count = terms.extent().as_constant().value_or(0);
    for (std::int64_t size = kLongestRun; size >= kLongestRun / 4 && count > kLongestRun; --size) {
      if (count % size == 0) return Blocks{terms.name, size};
    }
    return std::nullopt;
  }

  void open_in_order() {
    const std::optional<Blocks> blocks = blocks_of_sum();
    const Words loops =
        player_.play(blocks ? moves::open(statement_.name, *blocks) : moves::open(statement_.name));
    Words present;
    Words wanted;
    for (std::size_t place = 0; place < statement_.ranges.size(); ++place) {
      const std::string& index = statement_.ranges[place].name;
      if (index != operand_.index) {
        present.push_back(loops[place]);
        (depends_on(operand_.access, index) ? wanted : row_loops_).push_back(loops[place]);
        continue;
      }
      const Tiles parts = player_.play(moves::split(loops[place], operand_.width));
      player_.attempt(moves::simplify(parts.outer));
      append(present, {parts.outer, parts.inner});
      panels_ = parts.outer;
      lanes_ = parts.inner;
    }
    wanted.push_back(panels_);
    append(wanted, row_loops_);
    wanted.push_back(lanes_);
    reorder_loops(player_, present, wanted);
  }

  /// The innermost read of an array, with the loops from the lanes' inward.
  Use read_of(const std::string& array) const {
    return uses_of(array, player_.loop(lanes_).body).front();
  }

  void mark_terms() {
    const Use read = read_of(operand_.access.buffer);
    const Range& terms = read.ranges.back();
    for (const MatrixUnit* unit : units_of(player_.target())) {
      if (unit_ || unit->tile_side > 0 || read.ranges.size() < 2 || terms.extent() != unit->terms)
        continue;
      if (player_.attempt(moves::tensorise(terms.name, *unit))) unit_ = unit;
    }
    if (!unit_) return;
    // Written out, the steps know which half of a byte they read.
    const Range& steps = read.ranges[read.ranges.size() - 2];
    const std::int64_t count = steps.extent().as_constant().value_or(1);
    const bool has_nibbles =
        is_nibble(buffers_of(player_.program()).at(operand_.access.buffer).type);
    const std::int64_t most = has_nibbles ? kMostStepsOfNibbles : kUnrolledSteps;
    if (count > 1) player_.attempt(moves::unroll(steps.name, std::min(count, most)));
  }

  /// Beside the sums there are a panel's vectors and a broadcast, and what a unit needs.
  void choose_tile() {
    const int available = player_.target().vector_registers;
    const std::int64_t across =
        std::max<std::int64_t>(operand_.width / lanes_of(player_, lanes_), 1);
    const std::int64_t sums = unit_ ? available / 2 : available * 3 / 4;
    registers_ = rows_ * across <= sums ? across : std::min<std::int64_t>(across, 2);
    const std::int64_t fitting = std::max<std::int64_t>(sums / registers_, 1);
    const std::int64_t tiles = (rows_ + fitting - 1) / fitting;
    const std::int64_t even = rows_ <= kFewRows ? (rows_ + tiles - 1) / tiles : fitting;
    copies_ = rows_ == 1 ? 1 : player_.choose_number("rows " + panels_, even, {4, 5, 6, 8});
  }

  void widen_panel() {
    const Use read = read_of(operand_.access.buffer);
    const Type type = buffers_of(player_.program()).at(operand_.access.buffer).type;
    if (type == compute_type(type) || !player_.choose_whether("widen " + panels_, true, 1.05))
      return;
    Words dimensions;
    for (const Range& range : read.ranges) {
      dimensions.push_back(range.name);
    }
    dimensions.push_back(lanes_);
    player_.attempt_all([&] {
      const auto move = moves::pack_reads(read.stmt.as<Assign>()->name, operand_.access.buffer,
                                          row_loops_.front(), dimensions);
      for (const Packed& panel : player_.play(move)) {
        player_.play(moves::widen(panel.buffer));
        player_.play(moves::vectorise(panel.loops.back(), operand_.width));
      }
    });
  }

  /// One row waits for memory. A core's own prefetcher gets more from that along several streams
  /// than along one, and more than with any hints. So the panels are cut in runs that go in step.
  void read_several_streams() {
    const std::int64_t panels = player_.loop(panels_).range.extent().as_constant().value_or(1);
    const std::int64_t most =
        std::min(player_.target().vector_registers * 3 / 4 / registers_, kMostStreams);
    // Beyond those, some sums wait in memory, which costs less than a stream too few.
    const std::array<std::int64_t, 5> counts{most, 3, 4, 5, 2};
    const auto even = std::ranges::find_if(
        counts, [&](std::int64_t count) { return divides_evenly(panels, count); });
    const std::int64_t usual = even != counts.end() ? *even : panels > kManyPanels ? most : 1;
    const std::int64_t streams = player_.choose_number("streams " + panels_, usual, {1, 2, 3, 4});
    if (streams == 1 || panels < streams) return;
    player_.attempt_all([&] {
      const Tiles runs = player_.play(moves::split(panels_, (panels + streams - 1) / streams));
      Words present{runs.outer, runs.inner};
      append(present, row_loops_);
      reorder_loops(player_, present, Words(present.begin() + 1, present.end()));
      player_.play(moves::interleave(runs.outer, streams));
      panels_ = runs.inner;
    });
  }

  /// Among the streams, and then nearly so among the threads.
  bool divides_evenly(std::int64_t panels, std::int64_t streams) const {
    constexpr std::int64_t kStepsPerIdle = 8;
    const std::int64_t steps = panels / streams;
    const std::int64_t idle = floor_mod(-steps, std::int64_t{player_.target().threads});
    return panels % streams == 0 && idle * kStepsPerIdle <= steps;
  }

  /// Only the first tile of a few rows would wait for a panel, so they all share out the next. A
  /// lone tile asks for what lies a little ahead.
  void fetch_next_panel() {
    const std::int64_t width = registers_ * lanes_of(player_, lanes_);
    const std::int64_t tiles = (rows_ + copies_ - 1) / copies_;
    if (!player_.choose_whether("fetch " + panels_, true, 1.05)) return;
    const std::string& array = operand_.access.buffer;
    const std::string statement = read_of(array).stmt.as<Assign>()->name;
    if (tiles == 1 && !unit_) {
      player_.attempt(
          moves::prefetch(statement, array, read_of(array).ranges.back().name, kTermsAhead));
      return;
    }
    const std::int64_t step = width * (unit_ ? unit_->terms : 1);
    player_.attempt_all([&] {
      // A hint's address cannot differ from lane to lane.
      if (width < operand_.width) player_.play(moves::split(lanes_, width));
      player_.play(moves::trickle(statement, array, panels_, (step + tiles - 1) / tiles));
    });
  }

  Player& player_;
  Assign statement_;
  PanelOperand operand_;
  std::int64_t rows_;
  std::string panels_;
  Words row_loops_;
  std::string lanes_;
  const MatrixUnit* unit_ = nullptr;
  std::int64_t registers_ = 1;
  std::int64_t copies_ = 1;
};

void tile_product(Player& player, const std::string& name) {
  const Assign statement = player.assign(name);
  const std::optional<Range> rows = rows_of(statement, *panel_operand_of(statement));
  if (!rows) return PanelTiler(player, name, 1).run();
  const Index extent = rows->extent();
  const auto likely =
      static_cast<std::int64_t>(player.likely_extent(*rows, player.facts_at(name).ranges()));
  const std::string* size = extent.as_variable();
  if (!size || std::ranges::count(player.program().all_sizes(), *size) == 0)
    return PanelTiler(player, name, likely).run();
  const std::string few = player.play(moves::branch(name, *size, 1)).front();
  const std::string many = player.play(moves::branch(few, *size, kFewRows)).front();
  PanelTiler(player, name, 1).run();
  PanelTiler(player, few, kUsualFewRows).run();
  PanelTiler(player, many, std::max(likely, kFewRows + 1)).run();
}

}  // namespace

void tile_products_with_panels(Player& player) {
  for (const std::string& name : array_statements(player.program())) {
    if (panel_operand_of(player.assign(name)))
      player.attempt_all([&] { tile_product(player, name); });
  }
}

}  // namespace dojo::expert
