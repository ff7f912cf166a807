#include <algorithm>
#include <cctype>
#include <numeric>

#include "frontend/onnx/library.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"
#include "support/text.h"

namespace dojo::onnx {
namespace {

Expr scaled_by(const Expr& value, double factor) {
  if (factor == 1) return value;
  return is_float(value.type()) ? value * factor
                                : cast(value.type(), cast(Type::F64, value) * factor);
}

void import_gemm(Call& call) {
  Graph& graph = call.graph;
  const auto operand = [&](std::size_t position, const char* flag) {
    // From opset 29 the first may be a vector, or a stack of matrices.
    const Buffer& matrix =
        position == 0 && call.opset >= 29 ? call.input(0) : call.input(position, 2);
    const std::size_t rank = matrix.shape.size();
    if (!call.flag(flag) || rank < 2) return matrix;
    std::vector<std::size_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 2], order[rank - 1]);
    return transposed(graph, matrix, order);
  };
  const Type type = call.input(0).type;
  const Buffer product =
      matrix_product(graph, operand(0, "transA"), operand(1, "transB"), compute_type(type));
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  const auto bias =
      call.has(2) ? std::optional(stretched(graph, call.input(2), product.shape)) : std::nullopt;
  call.give(type, product.shape, [&](const Indices& at) {
    const Expr scaled = scaled_by(read(product, at), alpha);
    return bias && beta != 0 ? scaled + scaled_by(read_broadcast(*bias, at), beta) : scaled;
  });
}

void import_grouped_matmul(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0, 2);
  const Buffer& stack = call.input(1, 3);
  const Buffer& groups = call.input(2, 2);
  const bool is_turned = call.flag("transB");
  const std::vector<Range> terms =
      graph.new_ranges({unify(graph, x.shape[1], stack.shape[is_turned ? 2 : 1])});
  const Indices shape{unify(graph, x.shape[0], groups.shape[0]), groups.shape[1],
                      stack.shape[is_turned ? 1 : 2]};
  call.give(x.type, shape, [&](const Indices& at) {
    const Index group = to_index(cast(Type::I64, read(groups, {at[0], at[1]})));
    const Index term = index_of(terms.front());
    const Expr weight =
        read(stack, is_turned ? Indices{group, at[2], term} : Indices{group, term, at[2]});
    const Expr sum = reduce(Reduction::Sum, terms, read(x, {at[0], term}) * weight);
    return call.has(3) ? sum + read(call.input(3, 2), {group, at[2]}) : sum;
  });
}

/// The letters of an Einsum. The dimensions of `...` get the codes from 1 up, from the last.
struct Equation {
  std::vector<std::string> operands;
  std::string result;
};

std::string with_ellipsis_spelled(std::string term, std::int64_t dimensions) {
  const std::size_t place = term.find("...");
  if (place != std::string::npos) term.erase(place, 3);
  if (!std::ranges::all_of(term, [](unsigned char letter) { return std::isalpha(letter) != 0; })) {
    fail("its equation has a term that is not letters and one ellipsis");
  }
  for (std::int64_t code = 1; place != std::string::npos && code <= dimensions; ++code) {
    term.insert(place, 1, static_cast<char>(code));
  }
  return term;
}

Equation parse_equation(std::string text, const std::vector<Buffer>& operands) {
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string left = text.substr(0, arrow) + ',';
  Equation equation;
  std::int64_t widest = 0;
  std::map<char, int> uses;
  for (const Buffer& operand : operands) {
    const std::size_t comma = left.find(',');
    if (comma == std::string::npos) fail("its equation has too few terms");
    const std::int64_t unnamed = std::ssize(operand.shape) - static_cast<std::int64_t>(comma) + 3;
    const std::string term = with_ellipsis_spelled(left.substr(0, comma), unnamed);
    if (term.size() != operand.shape.size())
      fail("a term of its equation does not fit {}", shape_text(operand.shape));
    for (const char letter : term) {
      ++uses[letter];
      if (letter < 'A') widest = std::max<std::int64_t>(widest, letter);
    }
    equation.operands.push_back(term);
    left.erase(0, comma + 1);
  }
  if (!left.empty()) fail("its equation has too many terms");
  std::string result = arrow == std::string::npos ? "..." : text.substr(arrow + 2);
  for (const auto& [letter, count] : uses) {
    if (arrow == std::string::npos && letter >= 'A' && count == 1) result += letter;
  }
  equation.result = with_ellipsis_spelled(result, widest);
  return equation;
}

/// One sum over the letters that the result lacks.
Buffer contracted(Graph& graph, const std::vector<Buffer>& operands, const Equation& equation) {
  std::map<char, Index> extents;
  for (std::size_t number = 0; number < operands.size(); ++number) {
    for (std::size_t dimension = 0; dimension < operands[number].shape.size(); ++dimension) {
      Index& extent = extents.try_emplace(equation.operands[number][dimension], 1).first->second;
      extent = broadcast_shapes(graph, {extent}, {operands[number].shape[dimension]}).front();
    }
  }
  Indices shape;
  std::map<char, Index> indices;
  for (const char letter : equation.result) {
    if (!extents.contains(letter) || !indices.emplace(letter, axis(shape.size())).second) {
      fail("its equation's result has a letter that is new or repeated");
    }
    shape.push_back(extents.at(letter));
  }
  std::vector<Range> terms;
  for (const auto& [letter, extent] : extents) {
    if (indices.contains(letter)) continue;
    terms.push_back(graph.new_ranges({extent}).front());
    indices[letter] = index_of(terms.back());
  }
  return graph.define(compute_type(operands.front().type), shape, [&](const Indices&) {
    std::optional<Expr> product;
    for (std::size_t number = 0; number < operands.size(); ++number) {
      Indices at;
      Indices whole;
      for (const char letter : equation.operands[number]) {
        at.push_back(indices.at(letter));
        whole.push_back(extents.at(letter));
      }
      const Expr factor = as_number(read_broadcast(stretched(graph, operands[number], whole), at));
      product = product ? *product * factor : factor;
    }
    return reduce(Reduction::Sum, terms, *product);
  });
}

/// Operands are contracted two at a time, from the left.
void import_einsum(Call& call) {
  std::vector<Buffer> operands = call.inputs();
  Equation equation = parse_equation(call.text("equation"), operands);
  while (operands.size() > 2) {
    std::string later = equation.result;
    for (std::size_t number = 2; number < operands.size(); ++number) {
      later += equation.operands[number];
    }
    Equation pair{{equation.operands[0], equation.operands[1]}};
    for (const char letter : pair.operands[0] + pair.operands[1]) {
      if (later.find(letter) != std::string::npos && pair.result.find(letter) == std::string::npos)
        pair.result += letter;
    }
    operands[1] = contracted(call.graph, {operands[0], operands[1]}, pair);
    equation.operands[1] = pair.result;
    operands.erase(operands.begin());
    equation.operands.erase(equation.operands.begin());
  }
  call.give(converted(call.graph, contracted(call.graph, operands, equation), call.input(0).type));
}

void import_det(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const Index order = unify(graph, x.shape.at(x.shape.size() - 2), x.shape.back());
  const Indices batch = part_of(x.shape, 0, x.shape.size() - 2);
  const Type type = compute_type(x.type);
  const Buffer all = graph.reshape(converted(graph, x, type), {product_of(batch), order, order});
  const Buffer found = call_library(graph, "det", all, {type, all.shape}, {type, {all.shape[0]}});
  call.give(converted(graph, graph.reshape(found, batch), x.type));
}

}  // namespace

void add_products(Operators& operators) {
  operators["Det"] = import_det;
  operators["MatMul"] = [](Call& call) {
    call.give(matrix_product(call.graph, call.input(0), call.input(1), call.input(0).type));
  };
  operators["Gemm"] = import_gemm;
  operators["GroupedMatMul"] = import_grouped_matmul;
  operators["Einsum"] = import_einsum;
}

}  // namespace dojo::onnx
