// A kernel is a product with what finishes it off, a run of light work such as a normalisation, or
// two products with a softmax between them. Groups grow from their results backwards.
#include <algorithm>
#include <ranges>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"
#include "core/sparse/mask.h"

namespace dojo::graph {
namespace {

/// The expert's time grows faster than a kernel's length.
constexpr std::size_t kMostMembers = 12;

bool is_maximum(const Node& node) {
  const auto* formula = node.as<Formula>();
  const auto* reduction = formula ? formula->value.as<Reduce>() : nullptr;
  return reduction && reduction->reduction == Reduction::Max && !heavy_reduction(node);
}

/// Whether a value is one element, times constants.
bool is_scaled_read(const Expr& value) {
  const Apply* apply = as_op(value, Op::Mul) ? as_op(value, Op::Mul) : as_op(value, Op::Div);
  if (!apply) return value.as<Load>() != nullptr;
  const bool is_first = apply->operands[0].as<Constant>() != nullptr;
  return apply->operands[is_first ? 0 : 1].as<Constant>() &&
         is_scaled_read(apply->operands[is_first ? 1 : 0]);
}

/// A sum of products with 0, which is there to pass on a NaN.
bool is_sum_of_zeros(const Node& node) {
  const auto* formula = node.as<Formula>();
  const std::optional<Contraction> product =
      formula ? as_contraction(formula->value) : std::nullopt;
  return product && is_constant(product->first, 0);
}

class Grouper {
 public:
  explicit Grouper(GraphPlayer& player) : player_(player), graph_(player.graph()) {
    for (const std::string& name : player.order()) {
      const Node& node = graph_.node(name);
      if (heavy_reduction(node)) {
        heavy_.insert(name);
      } else if (is_maximum(node) || intersects(sources_of(node), after_maximum_)) {
        after_maximum_.insert(name);
      }
    }
  }

  void run() {
    for (const std::string& name : player_.order() | std::views::reverse) {
      if (player_.reason_not_to_fuse(name)) continue;
      const std::string& result = player_.result_with(*player_.readers_of(name).begin());
      Group& group = groups_.try_emplace(result, Group{result}).first->second;
      if (!joins(name, group)) continue;
      player_.fuse(name);
      group.insert(group.begin(), name);
      if (feeds_product(name)) before_product_.insert(name);
    }
  }

 private:
  bool feeds_product(const std::string& name) const {
    return intersects(player_.readers_of(name), heavy_) ||
           intersects(player_.readers_of(name), before_product_);
  }

  bool is_scores(const std::string& name) const {
    return std::ranges::any_of(player_.readers_of(name), [&](const std::string& reader) {
      return is_maximum(graph_.node(reader));
    });
  }

  /// Scaled, and read only by a product that a softmax in its own group follows.
  bool is_queries(const std::string& name) const {
    const Expr& value = graph_.node(name).as<Formula>()->value;
    return !value.as<Load>() && is_scaled_read(value) &&
           std::ranges::all_of(player_.readers_of(name), [&](const std::string& reader) {
             return heavy_.contains(reader) && before_product_.contains(reader);
           });
  }

  bool joins(const std::string& name, const Group& group) const {
    if (group.size() >= kMostMembers) return false;
    Group reducing = group;
    std::erase_if(reducing, [&](const std::string& member) {
      const auto* formula = graph_.node(member).as<Formula>();
      return formula && (!has_reduction(formula->value) || is_sum_of_zeros(graph_.node(member)));
    });
    if (reducing.size() == 1 && are_pruned_twins(name, reducing.front())) return true;
    if (feeds_product(name)) {
      const auto is_masking = [&](const std::string& reader) {
        return !heavy_.contains(reader) && is_scores(reader);
      };
      const bool is_masked =
          heavy_.contains(name) && std::ranges::all_of(player_.readers_of(name), is_masking);
      return after_maximum_.contains(name) || is_scores(name) || is_masked || is_queries(name);
    }
    return !heavy_.contains(name) || reducing.empty();
  }

  /// The two products of a gate. With most of their terms gone, a pass over the values between
  /// them would be much of their time.
  bool are_pruned_twins(const std::string& first, const std::string& second) const {
    const Names operands = operands_of_pruned_product(first);
    return !operands.empty() && operands == operands_of_pruned_product(second) &&
           graph_.node(first).buffer.shape == graph_.node(second).buffer.shape;
  }

  /// What it multiplies its pruned weights by. Empty if it has none.
  Names operands_of_pruned_product(const std::string& name) const {
    const std::optional<Reduce> product = heavy_reduction(graph_.node(name));
    if (!product || product->ranges.size() != 1) return {};
    Names operands = buffers_read(product->body);
    const auto is_pruned = [&](const std::string& operand) {
      const auto* stored = graph_.node(graph_.storage_of(operand)).as<Stored>();
      return stored && sparse::may_have_many_zeros(stored->data);
    };
    return std::erase_if(operands, is_pruned) > 0 ? operands : Names{};
  }

  GraphPlayer& player_;
  const Graph& graph_;
  Names heavy_;
  /// What light work alone leads to from a maximum, as it does to a softmax's weights.
  Names after_maximum_;
  /// Members that a product in their own group depends on.
  Names before_product_;
  /// By their results.
  std::map<std::string, Group> groups_;
};

}  // namespace

void choose_fusions(GraphPlayer& player) { Grouper(player).run(); }

}  // namespace dojo::graph
