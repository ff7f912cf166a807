#include "core/graph/calls.h"

#include <algorithm>

#include "core/ir/match.h"
#include "core/ir/print.h"
#include "core/model/model.h"

namespace dojo::graph {
namespace {

/// Whether each element is written once, by subscripts that are just the statement's indices.
bool defines_whole(const Assign& assign, const Buffer& buffer) {
  Names unused = names_of(assign.ranges);
  for (std::size_t dimension = 0; dimension < buffer.shape.size(); ++dimension) {
    const Index& subscript = assign.target.subscripts[dimension];
    if (subscript == 0 && buffer.shape[dimension] == 1) continue;
    const std::string* index = subscript.as_variable();
    if (index == nullptr || unused.erase(*index) == 0 ||
        std::ranges::count(assign.ranges, Range{*index, 0, buffer.shape[dimension]}) == 0) {
      return false;
    }
  }
  return unused.empty() && !assign.accumulate && !assign.stream;
}

bool is_formulas(const Program& kernel) {
  const bool updates = std::ranges::count(kernel.parameters, Role::InOut, &Parameter::role) > 0;
  if (kernel.strict || updates || result_parameters(kernel).size() != 1) return false;
  const Buffers buffers = buffers_of(kernel);
  Names defined;
  const auto is_definition = [&](const Stmt& stmt) {
    return match(
        stmt, [](const Declare&) { return true; },
        [&](const Assign& assign) {
          const std::string& name = assign.target.buffer;
          return defines_whole(assign, buffers.at(name)) &&
                 !buffers_read(assign.value).contains(name) && defined.insert(name).second;
        },
        [](const Loop&) { return false; }, [](const If&) { return false; },
        [](const Prefetch&) { return false; }, [](const Raise&) { return false; });
  };
  return std::ranges::all_of(kernel.body, is_definition) &&
         defined.contains(result_parameters(kernel).front().buffer.name);
}

Expr with_new_indices(Graph& graph, const Reduce& reduction) {
  Substitution renaming;
  std::vector<Range> ranges;
  for (const Range& range : reduction.ranges) {
    ranges.push_back(substitute(range, renaming));
    ranges.back().name = graph.new_ranges({0}).front().name;
    renaming[range.name] = index_of(ranges.back());
  }
  return reduce(reduction.reduction, ranges, substitute(reduction.body, renaming));
}

Buffer add_formulas(Graph& graph, const Program& kernel, const Substitution& sizes,
                    const std::vector<Buffer>& arguments) {
  Buffers tensors;
  for (const Parameter& parameter : argument_parameters(kernel)) {
    tensors.emplace(parameter.buffer.name, arguments[tensors.size()]);
  }
  const auto in_graph = [&](const Expr& part) {
    if (const auto* reduction = part.as<Reduce>()) return with_new_indices(graph, *reduction);
    const auto* element = part.as<Load>();
    return element != nullptr ? read(tensors.at(element->access.buffer), element->access.subscripts)
                              : part;
  };
  const Buffers buffers = buffers_of(kernel);
  const std::string result = result_parameters(kernel).front().buffer.name;
  for (const Stmt& stmt : kernel.body) {
    const auto* assign = stmt.as<Assign>();
    if (assign == nullptr) continue;
    const Buffer array = sized(buffers.at(assign->target.buffer), sizes);
    const Buffer tensor = define_stored(graph, array.type, array.shape, [&](const Indices& at) {
      Substitution values = sizes;
      for (std::size_t dimension = 0; dimension < at.size(); ++dimension) {
        if (const std::string* index = assign->target.subscripts[dimension].as_variable())
          values[*index] = at[dimension];
      }
      return substitute(rewrite(assign->value, in_graph), values);
    });
    std::string& label = graph.node(tensor.name).label;
    if (label.empty() && array.name != result) label = graph.layer + "." + array.name;
    tensors[array.name] = tensor;
  }
  return tensors.at(result);
}

/// The kernel at a call's sizes. The graph's sizes that those depend on become its parameters.
Invocation specialised(const Program& kernel, const Substitution& sizes) {
  Invocation call{{.name = kernel.name, .strict = kernel.strict, .file = kernel.file}};
  Names taken = names_of(kernel);
  Substitution own;
  Substitution values;
  for (const std::string& size : kernel.all_sizes()) {
    for (const std::string& used : variables_of(sizes.at(size))) {
      if (own.contains(used)) continue;
      call.kernel.parameters.push_back(
          {{claim_name(fmt::format("size{}", own.size()), taken), Type::I64}, Role::Size});
      own[used] = Index::variable(call.kernel.parameters.back().buffer.name);
      call.sizes.push_back(used);
    }
    values[size] = substitute(sizes.at(size), own);
  }
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.role != Role::Size)
      call.kernel.parameters.push_back(
          {sized(parameter.buffer, values), parameter.role, parameter.location});
  }
  for (const Expr& requirement : kernel.requirements) {
    const Expr condition = substitute(requirement, values);
    if (!variables_of(condition).empty()) call.kernel.requirements.push_back(condition);
  }
  call.kernel.body = substitute(kernel.body, values);
  for (const RuledCall& ruled : kernel.ruled_calls) {
    call.kernel.ruled_calls.push_back(ruled.substituted(values));
  }
  return call;
}

std::vector<Buffer> add_invocation(Graph& graph, const Program& kernel, const Substitution& sizes,
                                   const std::vector<Buffer>& arguments) {
  const auto call = std::make_shared<Invocation>(specialised(kernel, sizes));
  call->kernel.strict = kernel.strict || graph.strict;
  std::vector<Buffer> outputs;
  auto argument = arguments.begin();
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.role == Role::Size) continue;
    call->given.push_back(parameter.role == Role::Result ? "" : (argument++)->name);
    call->left.emplace_back();
    if (parameter.role == Role::Input) continue;
    outputs.push_back(graph.add_given(parameter.buffer.type, sized(parameter.buffer, sizes).shape));
    call->left.back() = outputs.back().name;
    graph.node(outputs.back().name).definition = Invoked{call};
  }
  return outputs;
}

[[noreturn]] void fail_for_requirement(const Program& kernel, const Expr& requirement,
                                       const Substitution& sizes) {
  std::vector<std::string> values;
  for (const std::string& size : variables_of(requirement)) {
    values.push_back(fmt::format("{}={}", size, to_text(sizes.at(size))));
  }
  fail("'{}' requires {}, but here {}", kernel.name, to_text(requirement), fmt::join(values, ", "));
}

}  // namespace

void require_of_sizes(Graph& graph, const Expr& condition) {
  if (any_expr(condition, [](const Expr& part) { return as_op(part, Op::Or) != nullptr; })) {
    graph.require_one_of({condition});
  } else {
    graph.require(condition);
  }
}

Buffer define_stored(Graph& graph, Type type, const Indices& shape, const ElementRule& rule) {
  return graph.rounded(graph.define(type, shape, rule));
}

std::vector<Buffer> add_call(Graph& graph, const Program& kernel, const Substitution& sizes,
                             const std::vector<Buffer>& arguments) {
  for (const auto& [name, size] : sizes) {
    graph.require(not_above(0, size));
  }
  for (const Expr& requirement : kernel.requirements) {
    const Expr needed = substitute(requirement, sizes);
    if (holds(needed, {}) == false) fail_for_requirement(kernel, requirement, sizes);
    require_of_sizes(graph, needed);
  }
  if (is_formulas(kernel)) return {add_formulas(graph, kernel, sizes, arguments)};
  return add_invocation(graph, kernel, sizes, arguments);
}

}  // namespace dojo::graph
