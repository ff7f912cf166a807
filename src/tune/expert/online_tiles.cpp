// With lanes across the rows of a tile, a maximum or a sum never joins lanes, and the operands that
// the rows share are broadcast from where they lie. Only the rows' own operand is packed.
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/narrow_products.h"
#include "tune/expert/contraction.h"
#include "tune/expert/loops.h"
#include "tune/expert/online.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// Each copy of a register tile broadcasts from a row of its own, and more rows gain nothing.
constexpr int kMostBroadcastRows = 8;

/// Joins to a pass the element-wise statements after it that go over the same rows.
class Finisher {
 public:
  Finisher(Player& player, const OnlinePass& pass) : player_(player), pass_(pass) {
    for (const std::string& buffer : pass.running) {
      for (std::size_t row = 0; row < pass.row_loops.size(); ++row) {
        row_dimensions_[buffer].push_back(row);
      }
    }
  }

  /// Returns the arrays that those statements write.
  Words run() {
    Words written;
    if (pass_.row_loops.empty()) return written;
    for (const Stmt& stmt : find_loop(player_.program().body, pass_.row_loops.front())->after()) {
      if (stmt.as<Declare>()) continue;
      const auto* statement = stmt.as<Assign>();
      if (!statement || has_reduction(statement->value)) break;
      const auto rows = rows_of(*statement);
      if (!rows || !player_.attempt_all([&] { join(*statement, *rows); })) break;
      note_dimensions(statement->target, *rows);
      written.push_back(statement->target.buffer);
    }
    return written;
  }

 private:
  /// The statement's index for each loop over rows.
  std::optional<Words> rows_of(const Assign& statement) const {
    for (const Use& use : uses_in({Stmt::make(statement)})) {
      const auto known = row_dimensions_.find(use.access.buffer);
      if (use.writes || known == row_dimensions_.end()) continue;
      Names unused = dojo::names_of(statement.ranges);
      Words rows;
      for (const std::size_t dimension : known->second) {
        const std::string* index = use.access.subscripts[dimension].as_variable();
        if (index && unused.erase(*index) > 0) rows.push_back(*index);
      }
      if (rows.size() == pass_.row_loops.size()) return rows;
    }
    return std::nullopt;
  }

  void note_dimensions(const Access& target, const Words& rows) {
    for (const std::string& row : rows) {
      const auto place = std::ranges::find(target.subscripts, Index::variable(row));
      if (place == target.subscripts.end()) continue;
      row_dimensions_[target.buffer].push_back(place - target.subscripts.begin());
    }
  }

  void join(const Assign& statement, const Words& rows) {
    const Words loops = player_.play(moves::open(statement.name));
    Words shared;
    for (const std::string& row : rows) {
      const auto range = std::ranges::find(statement.ranges, row, &Range::name);
      shared.push_back(loops[range - statement.ranges.begin()]);
    }
    reorder_loops(player_, loops, shared);
    if (pass_.rows > 1) shared.back() = player_.play(moves::split(shared.back(), pass_.rows)).outer;
    for (std::size_t level = 0; level < shared.size(); ++level) {
      player_.play(moves::fuse(pass_.row_loops[level], shared[level]));
    }
  }

  Player& player_;
  const OnlinePass& pass_;
  /// For each array whose rows are known, the dimension of each loop over rows.
  std::map<std::string, std::vector<std::size_t>> row_dimensions_;
};

/// Makes the rows of the tile the last dimension of each of the pass's own arrays.
void put_rows_last(Player& player, const OnlinePass& pass) {
  const Buffers buffers = buffers_of(player.program());
  const auto put_last = [&](const std::string& buffer, std::int64_t dimension) {
    if (!buffers.contains(buffer)) return;
    const std::int64_t last = std::ssize(buffers.at(buffer).shape) - 1;
    if (dimension < last) player.attempt(moves::transpose(buffer, dimension, last));
  };
  for (const std::string& buffer : pass.running) {
    put_last(buffer, std::ssize(pass.row_loops) - 1);
  }
  put_last(pass.tile, 0);
}

/// Packs what a product reads of each row, once for all the blocks.
void pack_row_operands(Player& player, const OnlinePass& pass, const std::string& rows) {
  Words dimensions;
  Block body = player.loop(rows).body;
  for (Words inner = Player::loops_in(body); inner.size() == 1; inner = Player::loops_in(body)) {
    dimensions.push_back(inner.front());
    body = player.loop(inner.front()).body;
  }
  dimensions.push_back(rows);
  for (const Stmt& stmt : body) {
    const auto* term = stmt.as<Assign>();
    if (!term || !term->accumulate) continue;
    player.attempt_all([&] {
      for (const Packed& panel :
           player.play(moves::pack(term->name, pass.block_loop, dimensions))) {
        widen_if_narrow(player, panel.buffer, rows);
      }
    });
  }
}

/// A narrow operand that the rows share would be converted as each element is broadcast. It
/// is widened once for all the tiles of rows.
void widen_shared_operands(Player& player, const OnlinePass& pass, const std::string& top,
                           const std::string& rows) {
  const Buffers buffers = buffers_of(player.program());
  for (const Use& use : uses_in({Stmt::make(player.loop(top))})) {
    const Type type = buffers.at(use.access.buffer).type;
    const auto* term = use.stmt.as<Assign>();
    if (use.writes || !term || !term->accumulate || type == compute_type(type) ||
        depends_on(use.access, rows)) {
      continue;
    }
    Words dimensions{pass.block_loop};
    for (const Range& range : ranges_used_by(load(use.access, type), use.ranges)) {
      dimensions.push_back(range.name);
    }
    player.attempt_all([&] {
      for (const Packed& copy : player.play(moves::pack_reads(term->name, use.access.buffer,
                                                              pass.row_loops.back(), dimensions))) {
        player.play(moves::widen(copy.buffer));
      }
    });
  }
}

Shape product_shape(const Player& player, const OnlinePass& pass, const Words& loops) {
  const int lanes = lanes_of(player, loops.front());
  const int available = player.target().vector_registers;
  const auto needed = static_cast<int>((pass.rows + lanes - 1) / lanes);
  const int registers = std::min(needed, available >= 32 ? 4 : 2);
  // Beside the totals there are the rows' vectors, a broadcast and a product.
  const int fitting = (available - registers - 2) / registers;
  const std::int64_t copies = player.choose_number(
      "copies " + loops.back(), std::min(fitting, kMostBroadcastRows), {4, std::min(fitting, 12)});
  const int most = static_cast<int>(std::min<std::int64_t>(copies, fitting));
  return {loops.front(), registers, lanes, {{loops.back(), most}}};
}

void open_across_rows(Player& player, const OnlinePass& pass) {
  std::optional<std::string> passing;
  for (const Stmt& stmt : player.loop(pass.block_loop).body) {
    const auto* statement = stmt.as<Assign>();
    if (!statement || statement->ranges.empty()) continue;
    Words loops = player.play(moves::open(statement->name));
    loops.resize(statement->ranges.size());
    const bool is_product = loops.size() > 1 && has_reduction(statement->value);
    if (!is_product && !statement->value.as<Constant>()) {
      if (!passing || !player.attempt(moves::fuse(*passing, loops.front())))
        passing = loops.front();
      continue;
    }
    passing.reset();
    player.attempt_all([&] {
      reorder_loops(player, loops, Words(loops.begin() + 1, loops.end()));
      if (!is_product) {
        player.play(moves::vectorise(loops.front(), lanes_of(player, loops.front())));
        return;
      }
      pack_row_operands(player, pass, loops.front());
      widen_shared_operands(player, pass, loops[1], loops.front());
      mark_shape(player, product_shape(player, pass, loops));
    });
  }
}

}  // namespace

void open_online_pass(Player& player, const OnlinePass& pass) {
  Words temporaries = Finisher(player, pass).run();
  if (pass.rows > 1) {
    put_rows_last(player, pass);
    open_across_rows(player, pass);
  }
  temporaries.insert(temporaries.end(), pass.running.begin(), pass.running.end());
  for (const std::string& temporary : temporaries) {
    player.attempt(moves::shrink(temporary));
  }
}

}  // namespace dojo::expert
