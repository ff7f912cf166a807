// Structural order and equality.
#include <bit>
#include <tuple>

#include "core/ir/program.h"

namespace dojo {
namespace {

// Bits, so that NaN equals itself and the two zeros differ.
auto key(const Constant& node) {
  return std::tuple(std::bit_cast<std::int64_t>(node.real), node.integer);
}
auto key(const IndexValue& node) { return std::tie(node.index); }
auto key(const Load& node) { return std::tie(node.access, node.stored); }
auto key(const Cast& node) { return std::tie(node.to, node.operand); }
auto key(const Apply& node) { return std::tie(node.op, node.operands); }
auto key(const Reduce& node) { return std::tie(node.reduction, node.ranges, node.body); }

}  // namespace

std::strong_ordering Access::operator<=>(const Access& other) const {
  return std::tie(buffer, subscripts) <=> std::tie(other.buffer, other.subscripts);
}

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  if (node_ == other.node_) return std::strong_ordering::equal;
  if (type() != other.type()) return type() <=> other.type();
  const auto kinds = node_->value.index() <=> other.node_->value.index();
  if (kinds != 0) return kinds;
  const auto compare = [&]<class T>(const T& mine) -> std::strong_ordering {
    return key(mine) <=> key(*other.as<T>());
  };
  return std::visit(compare, node_->value);
}

bool Stmt::operator==(const Stmt& other) const {
  return node_ == other.node_ || node_->value == other.node_->value;
}

bool Program::operator==(const Program& other) const {
  const auto parts = [](const Program& program) {
    return std::tie(program.name, program.parameters, program.sizes, program.requirements,
                    program.strict, program.body);
  };
  return parts(*this) == parts(other);
}

}  // namespace dojo
