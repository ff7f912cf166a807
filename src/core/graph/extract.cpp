#include <algorithm>

#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

class ConstantExtractor {
 public:
  explicit ConstantExtractor(Graph& graph) : graph_(graph) {}

  Expr extract(const Expr& value, std::vector<Range> around) {
    const auto* apply = value.as<Apply>();
    if (apply && is_of_constants(graph_, value)) {
      if (const auto stored = store(value, around)) return *stored;
    }
    // What a test guards may be out of bounds elsewhere.
    if (apply && guard_of_operand(apply->op, 1)) return value;
    if (const auto* reduction = value.as<Reduce>()) {
      around.insert(around.end(), reduction->ranges.begin(), reduction->ranges.end());
    }
    return map_children(
        value, [&](const Expr& child) { return extract(child, around); },
        [](const Index& index) { return index; });
  }

 private:
  /// Nothing if the result would be larger than every tensor that it comes from, or would widen
  /// quantised weights.
  std::optional<Expr> store(const Expr& value, std::vector<Range> ranges) {
    std::erase_if(ranges, [&](const Range& range) { return !depends_on(value, range.name); });
    Indices shape;
    for (const Range& range : ranges) {
      if (range.start != 0 || range.step != 1 || !range.stop.as_constant()) return std::nullopt;
      shape.push_back(range.stop);
    }
    const bool fits = std::ranges::any_of(buffers_read(value), [&](const std::string& source) {
      const Buffer& tensor = graph_.node(source).buffer;
      const bool is_quantised = is_integer(tensor.type) && byte_size(tensor.type) == 1;
      const int growth =
          is_quantised ? std::max(bit_size(value.type()) / bit_size(tensor.type), 1) : 1;
      return product_of(tensor.shape).as_constant() >= (product_of(shape) * growth).as_constant();
    });
    if (!fits) return std::nullopt;
    const Buffer constant = graph_.define(value.type(), shape, [&](const Indices& at) {
      Substitution places;
      for (std::size_t dimension = 0; dimension < at.size(); ++dimension) {
        places[ranges[dimension].name] = at[dimension];
      }
      return substitute(value, places);
    });
    return read(constant, indices_of(ranges));
  }

  Graph& graph_;
};

}  // namespace

void extract_constants(Graph& graph) {
  for (const std::string& name : graph.live_tensors()) {
    const Node& node = graph.node(name);
    if (!node.as<Formula>() || node.is_constant) continue;
    graph.start_layer(node.layer);
    const Expr before = node.as<Formula>()->value;
    const Expr after = ConstantExtractor(graph).extract(before, axes_of(node.buffer.shape));
    if (after != before) graph.redefine(name, after);
  }
}

}  // namespace dojo::graph
