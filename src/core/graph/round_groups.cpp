// A product with weights in groups becomes, for each group, one of integers:
//
//     sum[k](x[i, k] * (f32(w[j, k]) * s[j, k // 32]))
//     sum[g](f32(sum[k](q[i, g, k] * w[j, 32 * g + k])) * (step[i, g] * s[j, g]))
//
// where q is x rounded to whole steps, and a step is a share of the largest magnitude in the group.
#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/stored.h"

namespace dojo::graph {
namespace {

/// With more to a step, one large value would cost too many others their precision.
constexpr std::int64_t kLongestBlock = 128;
/// The reciprocal of a step must stay finite.
constexpr double kLeastMagnitude = 1e-30;

/// The other operand's type, and how many terms a unit takes of it.
struct Pairing {
  Type type = Type::I8;
  std::int64_t terms = 0;
};

/// Weights of 8 bits deserve a partner of 16, where a unit takes one.
std::optional<Pairing> pairing_for(Type codes, const std::vector<const MatrixUnit*>& units) {
  const Type stored = codes == Type::I4 ? Type::U4 : codes;
  for (const Type type : {Type::I16, Type::I8}) {
    for (const MatrixUnit* unit : units) {
      if (unit->tile_side == 0 && (unit->takes(stored, type) || unit->takes(type, stored)))
        return Pairing{type, unit->terms};
    }
  }
  return std::nullopt;
}

/// How many terms share a step: a divisor of the group, in whole words of codes.
std::optional<std::int64_t> block_of(std::int64_t group) {
  constexpr std::int64_t kWord = 8;
  for (std::int64_t block = kLongestBlock; block >= kWord; block -= kWord) {
    if (group % block == 0) return block;
  }
  return std::nullopt;
}

Indices with_last(Indices indices, const Indices& last) {
  indices.pop_back();
  indices.insert(indices.end(), last.begin(), last.end());
  return indices;
}

/// A tensor whose last axis is rounded, block by block.
struct RoundedRows {
  Buffer steps;
  Buffer codes;
  /// Each block's sum of codes, times what the weights' codes are too large by.
  Buffer excess;
  /// Each block's sum, as it was rounded.
  Buffer totals;
};

class GroupRounder {
 public:
  GroupRounder(Graph& graph, const std::vector<const MatrixUnit*>& units)
      : graph_(graph), units_(units) {}

  void round_in(const std::string& name) {
    const Node node = graph_.node(name);
    if (!node.as<Formula>() || node.is_constant) return;
    const Expr before = node.as<Formula>()->value;
    graph_.layer = node.layer;
    const Expr after = rewrite(before, [&](const Expr& part) {
      const std::optional<Contraction> product = as_contraction(part);
      if (!product || product->terms.size() != 1) return part;
      const Range& terms = product->terms.front();
      if (const auto rounded = of_integers(product->first, product->second, terms)) return *rounded;
      return of_integers(product->second, product->first, terms).value_or(part);
    });
    if (after != before) graph_.redefine(name, after);
  }

 private:
  /// Whether the terms are just the elements of one row of an f32 tensor.
  bool sweeps_row(const Expr& factor, const Range& terms) const {
    const auto* element = factor.as<Load>();
    if (!element || factor.type() != Type::F32 || element->access.subscripts.empty()) return false;
    const Indices& at = element->access.subscripts;
    const auto is_moved = [&](const Index& subscript) { return depends_on(subscript, terms.name); };
    return at.back() == index_of(terms) && std::ranges::count_if(at, is_moved) == 1 &&
           terms == Range{terms.name, 0, graph_.node(element->access.buffer).buffer.shape.back()};
  }

  std::optional<Expr> of_integers(const Expr& operand, const Expr& weights, const Range& terms) {
    if (!sweeps_row(operand, terms) || !sweeps_row(weights, terms)) return std::nullopt;
    const auto found = graph_.matrices.find(weights.as<Load>()->access.buffer);
    if (found == graph_.matrices.end() || found->second.group == 0) return std::nullopt;
    StoredMatrix& matrix = found->second;
    const std::optional<Pairing> pairing = pairing_for(codes_of(matrix).type, units_);
    const std::optional<std::int64_t> block = block_of(matrix.group);
    if (!matrix.may_round_operand || !pairing || !block) return std::nullopt;
    matrix.unit_terms = pairing->terms;
    const Access& row = operand.as<Load>()->access;
    return sum_of_blocks(rounded(row.buffer, pairing->type, *block), row.subscripts, matrix,
                         weights.as<Load>()->access.subscripts.front(), terms.name);
  }

  Expr sum_of_blocks(const RoundedRows& rows, const Indices& row, const StoredMatrix& matrix,
                     const Index& column, const std::string& name) {
    const Buffer codes = codes_of(matrix);
    const std::int64_t block = *rows.codes.shape.back().as_constant();
    const Range blocks{name, 0, rows.steps.shape.back()};
    const Range words{name + ".word", 0, block / matrix.unit_terms};
    const Range terms{name + ".term", 0, matrix.unit_terms};
    const Index within = (index_of(words) * matrix.unit_terms) + index_of(terms);
    const Indices at = with_last(row, {index_of(blocks)});

    Expr code = read(codes, {column, (index_of(blocks) * block) + within});
    if (codes.type == Type::I4) code = code + kZeroOfNibbles;
    Expr sum = reduce(Reduction::Sum, {words, terms},
                      read(rows.codes, with_last(row, {index_of(blocks), within})) * code);
    if (codes.type == Type::I4) sum = sum - read(rows.excess, at);

    const Indices group{column, floor_div(index_of(blocks), matrix.group / block)};
    const Expr scale = read(rows.steps, at) * read(graph_.node(matrix.scales).buffer, group);
    Expr term = cast(Type::F32, sum) * scale;
    if (!matrix.offsets.empty())
      term = term + (read(rows.totals, at) * read(graph_.node(matrix.offsets).buffer, group));
    return reduce(Reduction::Sum, {blocks}, term);
  }

  Buffer codes_of(const StoredMatrix& matrix) const { return graph_.node(matrix.values).buffer; }

  const RoundedRows& rounded(const std::string& tensor, Type type, std::int64_t block) {
    const auto [entry, is_new] = rounded_.try_emplace({tensor, type, block});
    if (!is_new) return entry->second;
    const Buffer source = graph_.node(tensor).buffer;
    const Indices shape = with_last(source.shape, {floor_div(source.shape.back(), block)});
    const Range within{"%within", 0, block};
    const auto element = [&](const Indices& at, const Index& place) {
      return read(source, with_last(at, {(at.back() * block) + place}));
    };
    RoundedRows& rows = entry->second;
    rows.steps = graph_.define(Type::F32, shape, [&](const Indices& at) {
      const Expr top =
          reduce(Reduction::Max, {within}, unary(Op::Abs, element(at, index_of(within))));
      return maximum(top, kLeastMagnitude) * (1 / static_cast<double>(highest_integer(type)));
    });
    rows.codes = graph_.define(type, with_last(shape, {shape.back(), block}), [&](Indices at) {
      const Index place = at.back();
      at.pop_back();
      return cast(Type::I32, unary(Op::Round, element(at, place) * (1 / read(rows.steps, at))));
    });
    const auto total = [&](const Indices& at) {
      return reduce(Reduction::Sum, {within},
                    read(rows.codes, with_last(at, {at.back(), index_of(within)})));
    };
    rows.excess = graph_.define(Type::I32, shape,
                                [&](const Indices& at) { return total(at) * kZeroOfNibbles; });
    rows.totals = graph_.define(Type::F32, shape, [&](const Indices& at) {
      return cast(Type::F32, total(at)) * read(rows.steps, at);
    });
    // Each is computed once, for all the panels of all the products that read it.
    graph_.kept.insert(
        {tensor, rows.steps.name, rows.codes.name, rows.excess.name, rows.totals.name});
    return rows;
  }

  Graph& graph_;
  const std::vector<const MatrixUnit*>& units_;
  std::map<std::tuple<std::string, Type, std::int64_t>, RoundedRows> rounded_;
};

}  // namespace

void round_operands_in_groups(Graph& graph, const std::vector<const MatrixUnit*>& units) {
  if (graph.strict || graph.matrices.empty()) return;
  GroupRounder rounder(graph, units);
  for (const std::string& name : graph.live_tensors()) {
    rounder.round_in(name);
  }
}

}  // namespace dojo::graph
