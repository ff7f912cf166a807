#include "core/graph/kernel.h"

#include <algorithm>

#include "core/graph/views.h"

namespace dojo::graph {
namespace {

/// Where a formula changes from one value to another along an axis, as a concatenation does.
struct Seam {
  std::size_t dimension = 0;
  Index position;
};

std::optional<Seam> seam_of(const Expr& value, const std::vector<Range>& axes, const Facts& facts) {
  const Apply* choice = as_op(value, Op::Select);
  const Apply* test = choice ? as_op(choice->operands[0], Op::Less) : nullptr;
  if (!test) return std::nullopt;
  const auto index = as_index(test->operands[0]);
  const auto position = as_index(test->operands[1]);
  if (!index || !position || intersects(variables_of(*position), names_of(axes)))
    return std::nullopt;
  for (std::size_t dimension = 0; dimension < axes.size(); ++dimension) {
    const Range& range = axes[dimension];
    if (*index == index_of(range) && facts.proves_at_most(range.start, *position) &&
        facts.proves_at_most(*position, range.stop)) {
      return Seam{dimension, *position};
    }
  }
  return std::nullopt;
}

class KernelMaker {
 public:
  explicit KernelMaker(const Graph& graph) : graph_(graph) {}

  Kernel make(const std::vector<std::string>& members, bool in_place) {
    const Node& result = graph_.node(members.back());
    for (const std::string& member : members) {
      const Node& node = graph_.node(member);
      if (&node == &result) {
        own(node.buffer, "y", /*is_parameter=*/true);
      } else {
        body_.push_back(declare(own(node.buffer, fmt::format("t{}", own_.size()), false), {}));
      }
      add_definition(node, &node == &result, in_place);
    }

    Kernel kernel{{.name = "layer", .strict = graph_.strict, .body = body_}, tensors_, sizes_};
    std::vector<Parameter>& parameters = kernel.program.parameters;
    for (std::size_t size = 0; size < sizes_.size(); ++size) {
      parameters.push_back({{size_name(size), Type::I64}, Role::Size});
    }
    parameters.insert(parameters.end(), inputs_.begin(), inputs_.end());
    parameters.push_back({own_.at(members.back()).buffer, in_place ? Role::InOut : Role::Result});
    kernel.tensors.push_back(members.back());
    return kernel;
  }

 private:
  /// The kernel's index for each of the graph's, and what is known of the kernel's.
  struct Scope {
    Substitution indices;
    Facts facts;
  };

  /// An array that the kernel writes, and which of its tensor's dimensions it keeps.
  struct Own {
    Buffer buffer;
    std::vector<std::size_t> kept;
  };

  static std::string size_name(std::size_t number) { return fmt::format("n{}", number); }

  /// Parameters are never scalars, so that all pass by address. A procedure may subscript a
  /// dimension of 1 with data, and so keeps it.
  Buffer own(const Buffer& tensor, const std::string& name, bool is_parameter) {
    const Node* node = graph_.find(tensor.name);
    const bool drops_units = node != nullptr && node->as<Formula>() != nullptr;
    Own array{{name, tensor.type}};
    for (std::size_t dimension = 0; dimension < tensor.shape.size(); ++dimension) {
      if (drops_units && tensor.shape[dimension] == 1) continue;
      array.kept.push_back(dimension);
      array.buffer.shape.push_back(index(tensor.shape[dimension], {}));
    }
    if (is_parameter && array.kept.empty()) array.buffer.shape = {1};
    return (own_[tensor.name] = array).buffer;
  }

  void add_definition(const Node& node, bool is_result, bool in_place) {
    const std::vector<Range> axes = axes_of(node.buffer.shape);
    if (const auto* formula = node.as<Formula>()) {
      add_formula(node.buffer, axes, formula->value, is_result);
      return;
    }
    const Procedure& procedure = *node.as<Procedure>();
    if (!procedure.start.empty() && !in_place) {
      const Expr start = read(graph_.node(procedure.start).buffer, indices_of(axes));
      add_formula(node.buffer, axes, start, false);
    }
    append(body_, statements(procedure.body, {}));
  }

  void add_formula(const Buffer& tensor, std::vector<Range> axes, const Expr& value, bool splits) {
    const auto seam = splits ? seam_of(value, axes, graph_.facts()) : std::nullopt;
    if (!seam) {
      const Assign whole{"", axes, element(tensor, indices_of(axes)), std::nullopt, value};
      body_.push_back(statement(whole, {}));
      return;
    }
    std::vector<Range> first = axes;
    first[seam->dimension].stop = seam->position;
    axes[seam->dimension].start = seam->position;
    add_formula(tensor, first, value.as<Apply>()->operands[1], true);
    add_formula(tensor, axes, value.as<Apply>()->operands[2], true);
  }

  Block statements(const Block& block, const Scope& scope) {
    Block renamed;
    for (const Stmt& stmt : block) {
      if (const auto* declaration = stmt.as<Declare>()) {
        const std::string name = fmt::format("t{}", own_.size());
        renamed.push_back(declare(own(declaration->buffer, name, false), {}));
      } else if (const auto* loop = stmt.as<Loop>()) {
        Scope inside = scope;
        const Range range = enter(loop->range, fmt::format("step{}", loops_++), inside);
        renamed.push_back(Stmt::make(Loop{range, {}, statements(loop->body, inside)}));
      } else if (const auto* branch = stmt.as<If>()) {
        renamed.push_back(
            Stmt::make(If{value(branch->condition, scope), statements(branch->then_block, scope),
                          statements(branch->else_block, scope)}));
      } else {
        renamed.push_back(statement(*stmt.as<Assign>(), scope));
      }
    }
    return renamed;
  }

  Stmt statement(const Assign& original, Scope scope) {
    const std::vector<Range> ranges = enter_all(original.ranges, "i", scope);
    const Access target = access(original.target, scope);
    return Stmt::make(Assign{claim_name(target.buffer, statement_names_), ranges, target,
                             original.accumulate, value(original.value, scope)});
  }

  Range enter(const Range& range, const std::string& name, Scope& scope) {
    const Range renamed{name, index(range.start, scope), index(range.stop, scope), range.step};
    scope.indices[range.name] = index_of(renamed);
    scope.facts = scope.facts.inside(renamed);
    return renamed;
  }

  /// Each index is made to count from 0, and one with a single value is replaced by that.
  std::vector<Range> enter_all(const std::vector<Range>& ranges, std::string_view stem,
                               Scope& scope) {
    std::vector<Range> entered;
    for (const Range& range : ranges) {
      const Index start = index(range.start, scope);
      if (range.extent() == 1) {
        scope.indices[range.name] = start;
        continue;
      }
      const std::string name = fmt::format("{}{}", stem, scope.facts.ranges().size());
      entered.push_back(enter({range.name, 0, range.extent()}, name, scope));
      scope.indices[range.name] = start + (index_of(entered.back()) * range.step);
    }
    return entered;
  }

  Index index(const Index& original, const Scope& scope) {
    return map_atoms(original, [&](const Atom& atom) {
      if (atom->kind == AtomKind::Data) return to_index(value(*atom->data, scope));
      if (atom->kind != AtomKind::Variable) {
        return map_operands(atom, [&](const Index& operand) { return index(operand, scope); });
      }
      const auto found = scope.indices.find(atom->name);
      if (found != scope.indices.end()) return found->second;
      if (std::ranges::count(sizes_, atom->name) == 0) sizes_.push_back(atom->name);
      return Index::variable(size_name(std::ranges::find(sizes_, atom->name) - sizes_.begin()));
    });
  }

  Expr value(const Expr& original, const Scope& scope) {
    if (const auto* part = original.as<Load>())
      return load(access(part->access, scope), part->stored);
    if (const auto* reduction = original.as<Reduce>()) {
      Scope inside = scope;
      const std::vector<Range> ranges = enter_all(reduction->ranges, "k", inside);
      const Expr body = value(reduction->body, inside);
      const Expr total = ranges.empty() ? body : reduce(reduction->reduction, ranges, body);
      if (!is_arg_reduction(reduction->reduction)) return total;
      const Expr start = index_value(index(reduction->ranges.front().start, scope));
      return ranges.empty() ? start : is_constant(start, 0) ? total : total + start;
    }
    return map_children(
        original, [&](const Expr& child) { return value(child, scope); },
        [&](const Index& child) { return index(child, scope); });
  }

  Access access(const Access& original, const Scope& scope) {
    Indices subscripts;
    for (const Index& subscript : original.subscripts) {
      subscripts.push_back(index(subscript, scope));
    }
    const auto found = own_.find(original.buffer);
    if (found == own_.end()) return input(graph_.node(original.buffer), subscripts, scope);
    Access renamed{found->second.buffer.name};
    for (const std::size_t dimension : found->second.kept) {
      renamed.subscripts.push_back(subscripts[dimension]);
    }
    renamed.subscripts.resize(found->second.buffer.shape.size());
    return renamed;
  }

  /// A tensor that is read in several shapes is passed once for each.
  Access input(const Node& node, const Indices& subscripts, const Scope& scope) {
    Viewed view{{}, subscripts};
    for (const Index& extent : node.buffer.shape) {
      view.shape.push_back(index(extent, {}));
    }
    view = plainest_view(view, scope.facts);
    if (view.shape.empty()) view = {{1}, {0}};
    for (std::size_t known = 0; known < inputs_.size(); ++known) {
      const Buffer& buffer = inputs_[known].buffer;
      if (tensors_[known] == node.buffer.name && buffer.shape == view.shape) {
        return element(buffer, view.subscripts);
      }
    }
    const std::string name = fmt::format("{}{}", node.is_constant ? 'w' : 'x', inputs_.size());
    Parameter& added = inputs_.emplace_back(Parameter{{name, node.buffer.type, view.shape}});
    added.is_constant = node.is_constant;
    tensors_.push_back(node.buffer.name);
    return element(added.buffer, view.subscripts);
  }

  const Graph& graph_;
  std::map<std::string, Own> own_;
  std::vector<Parameter> inputs_;
  std::vector<std::string> tensors_;
  std::vector<std::string> sizes_;
  Names statement_names_;
  Block body_;
  int loops_ = 0;
};

}  // namespace

Kernel make_kernel(const Graph& graph, const std::vector<std::string>& members, bool in_place) {
  return KernelMaker(graph).make(members, in_place);
}

}  // namespace dojo::graph
