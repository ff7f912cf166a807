#include "core/sparse/model.h"

#include <algorithm>
#include <numeric>

#include "core/analysis/contraction.h"
#include "core/analysis/uses.h"
#include "core/sparse/lower.h"
#include "core/sparse/mask.h"
#include "core/sparse/skipped.h"

namespace dojo::sparse {
namespace {

constexpr std::int64_t kLongestFoundSide = 64;
/// What a stored element costs beside a dense one, in blocks of one register, and of more.
constexpr double kCostInOneRegister = 1.3;
constexpr double kCostInRegisters = 1.1;
/// Finding a block costs as much as this many of its terms.
constexpr double kTermsToFindBlock = 2;
constexpr double kHighestWorthwhileCost = 0.9;

/// How a kernel multiplies by a constant: as a matrix with a row for each feature.
struct Weights {
  Index feature;
  Range terms;
  /// In memory the terms come first.
  bool is_transposed = false;
  /// A block of features whose height divides this is swept by one loop.
  std::int64_t alignment = kLongestFoundSide;
};

/// The one sum in which the kernel reads the buffer, and the read.
std::optional<std::pair<Range, Access>> only_sum_over(const Program& kernel, const Buffer& buffer) {
  const std::vector<Use> uses = uses_of(buffer.name, kernel.body);
  if (uses.size() != 1 || !uses.front().guards.empty()) return std::nullopt;
  const Access& access = uses.front().access;
  for (const Contraction& product : contractions_in(uses.front().stmt)) {
    if (product.terms.size() == 1 && product.factor_beside(load(access, buffer.type)))
      return std::pair(product.terms.front(), access);
  }
  return std::nullopt;
}

std::optional<Weights> as_weights(const Program& kernel, const Buffer& buffer) {
  const auto sum = buffer.shape.size() >= 2 ? only_sum_over(kernel, buffer) : std::nullopt;
  if (!sum || !is_float(buffer.type)) return std::nullopt;
  const Range& terms = sum->first;
  std::vector<Index> subscripts = sum->second.subscripts;
  std::vector<Index> shape = buffer.shape;
  const bool is_transposed = subscripts.front() == Index::variable(terms.name);
  const std::ptrdiff_t summed = is_transposed ? 0 : std::ssize(shape) - 1;
  if (subscripts[summed] != Index::variable(terms.name) ||
      terms != Range{terms.name, 0, shape[summed]}) {
    return std::nullopt;
  }
  subscripts.erase(subscripts.begin() + summed);
  shape.erase(shape.begin() + summed);
  Weights weights{flat_offset(subscripts, shape), terms, is_transposed};
  if (depends_on(weights.feature, terms.name)) return std::nullopt;
  int sweeping = 0;
  weights.alignment = std::gcd(weights.alignment, weights.feature.constant_term());
  for (const Term& term : weights.feature.terms()) {
    if (!Index(Term{term.factors, 1}).as_variable()) return std::nullopt;
    sweeping += term.coefficient == 1 ? 1 : 0;
    if (term.coefficient != 1) weights.alignment = std::gcd(weights.alignment, term.coefficient);
  }
  return sweeping == 1 ? std::optional(weights) : std::nullopt;
}

/// The time of a product with the live blocks, over the dense one's.
double relative_cost(const Matrix& matrix, const Mask& mask, std::int64_t lanes) {
  const std::int64_t features = std::max(mask.block.rows, lanes);
  const double terms = static_cast<double>(mask.block.columns) + kTermsToFindBlock;
  const double elements = static_cast<double>(mask.live_count() * features) * terms;
  return elements * (features == lanes ? kCostInOneRegister : kCostInRegisters) /
         static_cast<double>(matrix.data.count());
}

std::optional<Mask> fastest_mask(const Matrix& matrix, std::int64_t most_features,
                                 std::int64_t lanes) {
  std::optional<Mask> best;
  double least_cost = kHighestWorthwhileCost;
  Mask strips = nonzero_blocks(matrix, {kFewestFeatures, 1});
  for (std::int64_t features = kFewestFeatures; features <= most_features; features *= 2) {
    strips = coarsened(matrix, strips, {features, 1});
    Mask mask = strips;
    for (std::int64_t terms = 1; terms <= kLongestFoundSide; terms *= 2) {
      mask = coarsened(matrix, mask, {features, terms});
      // Of two that tie, the one with more features keeps more sums in flight.
      if (const double cost = relative_cost(matrix, mask, lanes); cost <= least_cost) {
        least_cost = cost;
        best = mask;
      }
    }
  }
  return best;
}

/// Changes one step and its own copy of its kernel.
class StepRewriter {
 public:
  StepRewriter(ExecutionPlan& model, Step& step, int vector_bytes)
      : model_(model),
        step_(step),
        kernel_(model.kernels[step.kernel]),
        vector_bytes_(vector_bytes) {}

  Program run() {
    // Going backwards, what a parameter adds does not move those that are still to come.
    const std::vector<Parameter> parameters = kernel_.parameters;
    std::ptrdiff_t array = std::ssize(step_.arrays);
    for (std::size_t position = parameters.size(); position-- > 0;) {
      if (parameters[position].role == Role::Size) continue;
      --array;
      if (parameters[position].is_constant) try_blocks(position, array);
    }
    return kernel_;
  }

 private:
  void try_blocks(std::size_t position, std::ptrdiff_t array) {
    Program flat = kernel_;
    Buffer& buffer = flat.parameters[position].buffer;
    const Array data = model_.constants[step_.arrays[array].number];
    const std::optional<Weights> weights = as_weights(kernel_, buffer);
    if (!weights || !may_have_many_zeros(data)) return;
    const std::int64_t terms = weights->terms.stop.as_constant().value();
    const std::int64_t features = data.count() / terms;
    const Matrix matrix{weights->is_transposed ? data.reshaped({terms, features})
                                               : data.reshaped({features, terms}),
                        weights->is_transposed};
    const std::int64_t lanes = vector_bytes_ / byte_size(compute_type(buffer.type));
    const std::optional<Mask> mask = fastest_mask(matrix, weights->alignment, lanes);
    if (!mask) return;

    buffer.shape = {features, terms};
    flat.body = rewrite_accesses(flat.body, buffer.name, [&](Access access) {
      access.subscripts = {weights->feature, Index::variable(weights->terms.name)};
      return access;
    });
    const StoredBlocks stored = store_turned(matrix, *mask);
    const SparseArray blocks{.name = buffer.name,
                             .block = mask->block,
                             .count = stored.columns.count(),
                             .is_turned = true};
    const std::optional<Program> faithful = with_skipped_nans(flat, blocks);
    if (!faithful) return;
    kernel_ = lower_to_blocks(*faithful, blocks);
    step_.arrays[array] = add_constant(stored.values);
    step_.arrays.insert(step_.arrays.begin() + array + 1,
                        {add_constant(stored.columns), add_constant(stored.starts)});
  }

  Place add_constant(const Array& constant) {
    model_.constants.push_back(constant);
    return {Place::Kind::Constant, model_.constants.size() - 1};
  }

  ExecutionPlan& model_;
  Step& step_;
  Program kernel_;
  int vector_bytes_;
};

}  // namespace

void skip_zero_blocks(ExecutionPlan& model, int vector_bytes) {
  std::vector<Program> kernels;
  for (Step& step : model.steps) {
    const Program kernel = StepRewriter(model, step, vector_bytes).run();
    step.kernel = std::ranges::find(kernels, kernel) - kernels.begin();
    if (step.kernel == kernels.size()) kernels.push_back(kernel);
  }
  model.kernels = std::move(kernels);
}

}  // namespace dojo::sparse
