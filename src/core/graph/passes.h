// What plan_model() does to a whole graph, in order. The last two are the expert's choices of
// moves.
#pragma once

#include "core/graph/moves.h"
#include "core/target/units.h"

namespace dojo::graph {

/// A product of two dequantised tensors becomes one of their integers, which is scaled afterwards.
/// So does a pool's maximum. Any other product, and a lookup in a table, reads quantised weights as
/// they are stored.
void keep_products_narrow(Graph& graph);

struct Rounding {
  /// Unless the user has asked, only Graph::roundable is rounded.
  bool is_asked = false;
  bool has_unit = false;
  Sizes typical;
};

/// Rounds operands of products to bf16, which changes the results. Without a unit for that type it
/// rounds only what saves memory: constant matrices, and not a convolution's filter, which
/// Winograd's identity would widen again. Returns whether there were any.
bool round_operands_to_bf16(Graph& graph, const Rounding& rounding);
/// The same for a kernel's matrix products and convolutions, where there is a unit.
Program with_operands_in_bf16(Program kernel);

/// Rounds what multiplies weights in groups to integers, where the weights allow that and one of
/// the units takes the two. This changes the results.
void round_operands_in_groups(Graph& graph, const std::vector<const MatrixUnit*>& units);

/// In a model with state, which is called with one row as often as with many: gives each of
/// Graph::matrices one layout in panels, from which all its readers take it.
void store_matrices_in_panels(Graph& graph);

/// Takes the scale off the second operand of a product, and the test that zeroes a whole row off
/// the first. Attention is then a bare softmax between two products.
void bare_products(Graph& graph);
/// The operands of what a read of a formula stands for, if that applies `op`.
std::vector<Expr> operands_behind(const Graph& graph, const Expr& element, Op op);

/// An output that only reorders the axes of a formula takes its place, which saves the copy.
void compute_in_outputs(Graph& graph);

/// Writes each formula into its only reader, where that repeats no work.
void inline_formulas(Graph& graph);

/// Gives a constant tensor of its own to each part of a formula that reads only constants.
void extract_constants(Graph& graph);

/// Puts last, in memory, the axis along which vectors will run: the features of a product with
/// constant weights, and then the same axis of whatever is computed from it.
void choose_layouts(GraphPlayer& player);

/// Fuses a product with what finishes it off, runs of light work, and attention.
void choose_fusions(GraphPlayer& player);

}  // namespace dojo::graph
