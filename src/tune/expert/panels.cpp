#include "tune/expert/panels.h"

#include <algorithm>
#include <cmath>

#include "tune/expert/contraction.h"
#include "tune/expert/loops.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// An operand is transposed if its terms are this far apart, and it is read for this many columns.
constexpr double kFarBytes = 1024;
constexpr double kColumnsWorthTurning = 192;

class PanelPacker {
 public:
  PanelPacker(Player& player, Panels panels, const Roles& roles, const Shape& shape)
      : player_(player),
        panels_(std::move(panels)),
        roles_(roles),
        shape_(shape),
        innermost_(*roles.terms.back()) {
    panels_.dimensions.push_back(shape.vector);
    if (innermost_.unit) panels_.dimensions.push_back(innermost_.unit_loop);
  }

  Words run() {
    const Loop terms = player_.loop(innermost_.unit ? innermost_.unit_loop : innermost_.name);
    Words fills;
    for (const Stmt& stmt : terms.body) {
      const auto* statement = stmt.as<Assign>();
      if (!statement) continue;
      for (const Packed& panel : pack_operands(statement->name)) {
        pad_to_whole_vectors(panel.buffer);
        if (player_.attempt(moves::bake(panel.buffer))) continue;
        if (!innermost_.unit && !must_stay_narrow())
          widen_if_narrow(player_, panel.buffer, panels_.nest);
        fills.push_back(panel.loops.front());
      }
      append(fills, dequantise(statement->name));
    }
    return fills;
  }

 private:
  /// With no rows to set the two sides apart, `pack` would take the whole product, and nothing
  /// could be baked. A unit's panels end with its terms, which do not set them apart either.
  std::vector<Packed> pack_operands(const std::string& statement) {
    std::vector<Packed> packed;
    const auto add = [&](const Typed<std::vector<Packed>>& move) {
      player_.attempt_all(
          [&] { std::ranges::move(player_.play(move), std::back_inserter(packed)); });
    };
    if (!roles_.reusing.empty() && !innermost_.unit && !roles_.has_quantised_weights) {
      add(moves::pack(statement, panels_.place, panels_.dimensions));
      return packed;
    }
    for (const Operand& operand : innermost_.operands) {
      // A group's scale would be repeated for each of its terms.
      const bool is_grouped = !innermost_.unit && std::isnan(operand.stride(innermost_.name));
      if (is_panel(operand, innermost_, roles_.vector->name) && !is_grouped)
        add(moves::pack_reads(statement, operand.buffer, panels_.place, dimensions_of(operand)));
    }
    return packed;
  }

  /// A lone panel of constants is filled at build time, so the weights would be stored wide.
  bool must_stay_narrow() const {
    return roles_.has_quantised_weights && player_.facts_at(panels_.place).ranges().empty();
  }

  bool has_terms_before_lanes() const { return innermost_.unit && roles_.has_quantised_weights; }

  Words dimensions_of(const Operand& operand) const {
    Words dimensions = panels_.dimensions;
    for (const Nest* loop : roles_.terms) {
      if (innermost_.unit && !operand.uses(loop->name)) std::erase(dimensions, loop->name);
    }
    // Each term is then dequantised for a vector of lanes.
    if (has_terms_before_lanes()) std::swap(dimensions.back(), dimensions[dimensions.size() - 2]);
    return dimensions;
  }

  void pad_to_whole_vectors(const std::string& panel) {
    const std::vector<Index> shape = buffers_of(player_.program()).at(panel).shape;
    const std::int64_t lanes =
        std::ssize(shape) - (innermost_.unit && !has_terms_before_lanes() ? 2 : 1);
    const std::int64_t short_by =
        floor_mod(-shape[lanes].as_constant().value_or(0), std::int64_t{shape_.lanes});
    if (short_by > 0) player_.play(moves::pad(panel, lanes, short_by));
  }

  /// Quantised weights are baked as they are stored. For many rows, a panel is then widened and
  /// scaled once, at run time. Returns the nests that do so.
  Words dequantise(const std::string& statement) {
    const bool has_rows = trips(roles_.reusing) > kThinRows;
    if (!roles_.has_quantised_weights || roles_.reusing.empty() || must_stay_narrow()) return {};
    if (!innermost_.unit && !player_.choose_whether("widen " + panels_.nest, has_rows, 1.1))
      return {};
    Words fills;
    player_.attempt_all([&] {
      for (const Packed& panel :
           player_.play(moves::pack(statement, panels_.place, panels_.dimensions))) {
        if (!innermost_.unit) widen_if_narrow(player_, panel.buffer, panels_.nest);
        fills.push_back(panel.loops.front());
      }
    });
    return fills;
  }

  Player& player_;
  Panels panels_;
  const Roles& roles_;
  const Shape& shape_;
  const Nest& innermost_;
};

/// A lane's terms are joined in a word and stored at once. Where the source runs along the terms,
/// a vector of them is transposed first.
void schedule_fill_of_groups(Player& player, const std::string& top) {
  const Nest nest = describe(player, top);
  const std::vector<const Nest*> loops = spine_of(nest);
  const Nest& terms = *loops.back();
  const Nest& columns = *loops[loops.size() - 2];
  const Nest& groups = *loops[loops.size() - 3];
  const auto count = static_cast<std::int64_t>(terms.extent);
  const int lanes = lanes_of(player, top);
  player.play(moves::vectorise(columns.name, lanes));
  player.play(moves::interleave(terms.name, count));
  const bool is_along_terms = std::ranges::any_of(terms.operands, [&](const Operand& operand) {
    return !operand.is_store && operand.stride(terms.name) == 1;
  });
  if (is_along_terms && lanes > count)
    player.attempt(moves::interleave(groups.name, lanes / count));
}

/// An operand whose terms are far apart would miss the caches for every tile of columns, so it
/// is transposed once. Returns whether there was one.
bool turn_far_operand(Player& player, const Nest& nest, const Shape& shape) {
  const Roles roles = roles_of(nest, shape);
  if (!shape.packs || roles.terms.back()->unit || !nest.shared.empty() || !roles.outer.empty() ||
      roles.reusing.size() != 1 || roles.terms.size() != 1 ||
      roles.vector->extent < kColumnsWorthTurning) {
    return false;
  }
  const Nest& terms = *roles.terms.front();
  const bool is_far = std::ranges::any_of(terms.operands, [&](const Operand& operand) {
    return !operand.uses(shape.vector) && !operand.is_constant &&
           std::abs(operand.stride(terms.name)) * operand.element_bytes >= kFarBytes &&
           operand.bytes > panel_budget(player.target());
  });
  Words dimensions = names_of(roles.reusing);
  append(dimensions, names_of(roles.blocks));
  dimensions.push_back(terms.name);
  return is_far && player.choose_whether("turn " + nest.name, true, 1.1) && player.attempt_all([&] {
    const std::vector<Packed> turned =
        player.play(moves::pack(terms.accumulating, nest.name, dimensions));
    for (const Packed& operand : turned) {
      widen_if_narrow(player, operand.buffer, nest.name);
    }
    schedule_nest(player, turned.front().loops.front());
  });
}

/// A narrow operand that is broadcast would be converted again for every register tile, so it is
/// widened once. Returns whether there was one.
bool widen_broadcast_operand(Player& player, const Nest& nest, const Shape& shape) {
  const Roles roles = roles_of(nest, shape);
  const Nest& terms = *roles.terms.back();
  if (terms.unit || roles.vector->extent < 2.0 * shape.width()) return false;
  const auto narrow = std::ranges::find_if(terms.operands, [&](const Operand& operand) {
    return operand.element_bytes < 4 && operand.uses(terms.name) && !operand.uses(shape.vector) &&
           !operand.is_window && !operand.is_constant;
  });
  if (narrow == terms.operands.end()) return false;
  Words dimensions = names_of(spine_of(nest));
  std::erase_if(dimensions, [&](const std::string& loop) { return !narrow->uses(loop); });
  return player.choose_whether("widen_rows " + nest.name, true, 1.2) && player.attempt_all([&] {
    const auto copies =
        player.play(moves::pack_reads(terms.accumulating, narrow->buffer, nest.name, dimensions));
    for (const Packed& copy : copies) {
      player.play(moves::widen(copy.buffer));
      schedule_nest(player, copy.loops.front());
    }
  });
}

}  // namespace

Words pack_panels(Player& player, const Panels& panels, const Roles& roles, const Shape& shape) {
  return PanelPacker(player, panels, roles, shape).run();
}

void schedule_fills(Player& player, const Words& fills, const MatrixUnit* unit) {
  // Bytes that are widened as they are loaded fill only half a word.
  const bool fills_words = unit && unit->second != Type::I16;
  for (const std::string& loop : fills) {
    if (!fills_words || !player.attempt_all([&] { schedule_fill_of_groups(player, loop); }))
      schedule_nest(player, loop);
  }
}

bool copy_broadcast_operand(Player& player, const Nest& nest, const Shape& shape) {
  return turn_far_operand(player, nest, shape) || widen_broadcast_operand(player, nest, shape);
}

void widen_if_narrow(Player& player, const std::string& panel, const std::string& nest) {
  const Type type = buffers_of(player.program()).at(panel).type;
  if (type != compute_type(type) && player.choose_whether("widen " + nest, true, 1.05))
    player.attempt(moves::widen(panel));
}

}  // namespace dojo::expert
