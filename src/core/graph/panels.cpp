//     w[j, k]      ->      w.panels[j // 32, k, j % 32]
//
// A kernel that packed its own weights would choose a layout for its number of rows, and a lookup
// in the same matrix would need another copy. This one layout serves them all, and is read from
// start to end.
#include <algorithm>

#include "core/graph/constants.h"
#include "core/graph/passes.h"
#include "core/graph/stored.h"
#include "support/mapping.h"

namespace dojo::graph {
namespace {

/// Enough sums for one row to hide the latency of an FMA, and a cache line of 16-bit weights.
constexpr std::int64_t kPanelRows = 32;

/// How one stored array lies in its panels.
struct PanelLayout {
  Buffer source;
  bool is_transposed = false;
  /// So many neighbours of a row lie together, for a matrix unit.
  std::int64_t terms = 1;

  const Index& rows() const { return source.shape[is_transposed ? 1 : 0]; }
  const Index& columns() const { return source.shape[is_transposed ? 0 : 1]; }
  /// Two runs of terms share their bytes, so that a shift and a mask give either.
  std::int64_t halves() const { return is_nibble(source.type) ? 2 : 1; }

  Indices shape() const {
    return {ceil_div(rows(), kPanelRows), floor_div(columns(), terms * halves()), kPanelRows, terms,
            halves()};
  }

  Indices place_of(const Index& row, const Index& column) const {
    return {floor_div(row, kPanelRows), floor_div(column, terms * halves()),
            floor_mod(row, kPanelRows), floor_mod(column, terms),
            floor_mod(floor_div(column, terms), halves())};
  }

  /// The last panel is filled up with copies of the last row.
  Expr element_at(const Indices& place) const {
    const Index row = min((place[0] * kPanelRows) + place[2], rows() - 1);
    const Index column = (((place[1] * halves()) + place[4]) * terms) + place[3];
    return is_transposed ? read(source, {column, row}) : read(source, {row, column});
  }
};

class PanelStorer {
 public:
  explicit PanelStorer(Graph& graph) : graph_(graph) {
    for (const auto& [name, matrix] : graph.matrices) {
      if (matrix.group > 0 && matrix.unit_terms == 0) continue;
      add(matrix.values, matrix.is_transposed, std::max<std::int64_t>(matrix.unit_terms, 1));
      if (!matrix.scales.empty()) add(matrix.scales, /*is_transposed=*/false, 1);
      if (!matrix.offsets.empty()) add(matrix.offsets, /*is_transposed=*/false, 1);
    }
  }

  void run() {
    const std::vector<std::string> order = graph_.live_tensors();
    for (const std::string& name : order) {
      if (is_run_time_formula(name)) add_panels_for(graph_.node(name).as<Formula>()->value);
    }
    for (const std::string& name : order) {
      if (!is_run_time_formula(name)) continue;
      const Expr before = graph_.node(name).as<Formula>()->value;
      const Expr after = rewrite(before, [&](const Expr& part) { return from_panels(part); });
      if (after != before) graph_.redefine(name, after);
    }
  }

 private:
  void add(const std::string& tensor, bool is_transposed, std::int64_t terms) {
    layouts_[tensor] = {graph_.node(tensor).buffer, is_transposed, terms};
  }

  bool is_run_time_formula(const std::string& name) const {
    return graph_.node(name).as<Formula>() && !graph_.node(name).is_constant;
  }

  /// For the arrays of which a sum runs along the rows.
  void add_panels_for(const Expr& value) {
    for_each_expr(value, [&](const Expr& sum) {
      if (!sum.as<Reduce>()) return;
      const Names terms = names_of(sum.as<Reduce>()->ranges);
      for_each_expr(sum, [&](const Expr& part) {
        const auto* element = part.as<Load>();
        if (!element || !layouts_.contains(element->access.buffer)) return;
        const PanelLayout& layout = layouts_.at(element->access.buffer);
        const Index& row = element->access.subscripts[layout.is_transposed ? 1 : 0];
        if (row.as_variable() && !terms.contains(*row.as_variable())) add_panels(layout);
      });
    });
  }

  void add_panels(const PanelLayout& layout) {
    if (panels_.contains(layout.source.name)) return;
    graph_.start_layer(graph_.node(layout.source.name).layer);
    const bool is_nibbles = layout.halves() > 1;
    const Type type = is_nibbles ? Type::U4 : layout.source.type;
    const Buffer panels = graph_.define(type, layout.shape(), [&](const Indices& place) {
      return is_nibbles ? layout.element_at(place) + kZeroOfNibbles : layout.element_at(place);
    });
    // Until it is computed, a read of it would be taken through to the source.
    const Array stored = spilled(materialise(graph_, panels.name));
    graph_.node(panels.name).definition = Stored{stored, /*is_opaque=*/true};
    panels_[layout.source.name] = panels;
  }

  Expr from_panels(const Expr& part) {
    if (const auto code = code_less_zero(part)) return *code;
    const auto* element = part.as<Load>();
    if (!element || !panels_.contains(element->access.buffer)) return part;
    const PanelLayout& layout = layouts_.at(element->access.buffer);
    Indices at = element->access.subscripts;
    if (layout.is_transposed) std::ranges::reverse(at);
    const Expr stored =
        read(panels_.at(layout.source.name), layout.place_of(tested(at[0], layout), at[1]));
    return layout.halves() > 1 ? stored - kZeroOfNibbles : stored;
  }

  /// `(code - 8) + 8`, as a product of integers has it once its codes come from panels.
  static std::optional<Expr> code_less_zero(const Expr& part) {
    const Apply* sum = part.type() == Type::I32 ? as_op(part, Op::Add) : nullptr;
    const Apply* difference = sum ? as_op(sum->operands[0], Op::Sub) : nullptr;
    if (!difference || difference->operands[1] != sum->operands[1]) return std::nullopt;
    return difference->operands[0];
  }

  /// A row that data picks must be refused in the padding too, so it passes through a table that
  /// is as long as the matrix.
  Index tested(const Index& row, const PanelLayout& layout) {
    const std::int64_t rows = *layout.rows().as_constant();
    if (!reads_data(row) || rows % kPanelRows == 0) return row;
    const auto [entry, is_new] = row_numbers_.try_emplace(rows);
    if (is_new) {
      const Array numbers(Type::I32, {rows});
      for (std::int64_t number = 0; number < rows; ++number) {
        numbers.set_integer(number, number);
      }
      entry->second = graph_.add_stored(numbers, /*is_opaque=*/true);
    }
    return to_index(read(entry->second, {row}));
  }

  Graph& graph_;
  std::map<std::string, PanelLayout> layouts_;
  Buffers panels_;
  std::map<std::int64_t, Buffer> row_numbers_;
};

}  // namespace

void store_matrices_in_panels(Graph& graph) {
  const auto is_state = [](const Port& input) { return !input.outcome.empty(); };
  if (graph.folds_constants && std::ranges::any_of(graph.inputs, is_state))
    PanelStorer(graph).run();
}

}  // namespace dojo::graph
