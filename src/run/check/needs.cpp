#include "run/check/needs.h"

#include <cmath>

#include "analysis/uses.h"
#include "ir/traverse.h"

namespace dojo::check {
namespace {

bool is_whole_constant(const Expr& value) {
  const auto* constant = value.as<Constant>();
  return constant != nullptr && constant->real == std::floor(constant->real);
}

bool is_never_negative(const Apply& apply) {
  const std::vector<Expr>& operands = apply.operands;
  const auto* last = operands.back().as<Constant>();
  switch (apply.op) {
    case Op::Abs:
    case Op::Exp: return true;
    case Op::Mul: return operands[0] == operands[1];
    case Op::Pow: return last != nullptr && std::fmod(last->real, 2) == 0;
    case Op::Max: return last != nullptr && last->real >= 0;
    default: return false;
  }
}

bool is_diagonal(const Access& access) {
  const std::vector<Index>& subscripts = access.subscripts;
  return subscripts.size() >= 2 && subscripts.back() == subscripts[subscripts.size() - 2];
}

class NeedFinder {
 public:
  explicit NeedFinder(const Program& program) : buffers_(buffers_of(program)) {
    for_each_stmt(program.body, [&](const Stmt& stmt) {
      if (const auto* assign = stmt.as<Assign>()) {
        values_.emplace(assign->target.buffer, assign->value);
      }
    });
    for (const Stmt& stmt : program.body) {
      for_each_expr(stmt, [&](const Expr& expr) { note_operation(expr); });
    }
    for (const Use& use : uses_in(program.body)) {
      note_subscripts(use);
      note_ranges(use);
    }
  }

  const Needs& needs() const { return needs_; }

 private:
  void note_operation(const Expr& expr) {
    const auto* apply = expr.as<Apply>();
    if (apply == nullptr || !is_float(expr.type())) return;
    const bool is_root = apply->op == Op::Pow && !is_whole_constant(apply->operands[1]);
    if (apply->op == Op::Log || apply->op == Op::Sqrt || is_root) {
      want_positive(apply->operands[0]);
    }
    const auto* divisor = apply->op == Op::Div ? apply->operands[1].as<Load>() : nullptr;
    if (divisor != nullptr && is_diagonal(divisor->access)) {
      needs_.pivots.insert(divisor->access.buffer);
    }
  }

  void want_positive(const Expr& expr) {
    if (const auto* load = expr.as<Load>()) {
      if (!needs_.positive.insert(load->access.buffer).second) return;
      const auto [begin, end] = values_.equal_range(load->access.buffer);
      for (auto value = begin; value != end; ++value) {
        want_positive(value->second);
      }
    } else if (const auto* cast = expr.as<Cast>()) {
      want_positive(cast->operand);
    } else if (const auto* reduce = expr.as<Reduce>()) {
      want_positive(reduce->body);
    } else if (const auto* apply = expr.as<Apply>(); apply != nullptr) {
      if (expr.type() == Type::Bool || is_never_negative(*apply)) return;
      for (const Expr& operand : apply->operands) {
        want_positive(operand);
      }
    }
  }

  /// Adds the integer arrays among `read`, and those from which they are computed.
  void add_sources(const Names& read, Names& sources) const {
    for (const std::string& buffer : read) {
      if (!is_integer(buffers_.at(buffer).type) || !sources.insert(buffer).second) continue;
      const auto [begin, end] = values_.equal_range(buffer);
      for (auto value = begin; value != end; ++value) {
        add_sources(buffers_read(value->second), sources);
      }
    }
  }

  Names sources_of(const Index& index) const {
    Names sources;
    add_sources(buffers_read(index), sources);
    return sources;
  }

  void limit(const Index& index, const Index& most, const Access& access) {
    for (const std::string& source : sources_of(index)) {
      IndexNeed& need = needs_.indices[source];
      need.limits.push_back(most);
      need.can_fail = need.can_fail || access.checked;
    }
  }

  void note_subscripts(const Use& use) {
    const Access& access = use.access;
    needs_.can_fail = needs_.can_fail || access.checked;
    for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
      const Index& dimension = buffers_.at(access.buffer).shape[axis];
      limit(access.subscripts[axis], dimension - 1, access);
      for (const Range& range : use.ranges) {
        if (!depends_on(access.subscripts[axis], range.name)) continue;
        limit(range.start, dimension, access);
        limit(range.stop, dimension, access);
      }
    }
  }

  void note_ranges(const Use& use) {
    for (const Range& range : use.ranges) {
      // Any array in a bound gets an entry, as even one with no limit must not be huge.
      for (const std::string& source : sources_of(range.start)) {
        needs_.indices[source];
      }
      for (const std::string& source : sources_of(range.stop)) {
        needs_.indices[source];
      }
      for (const std::string& source : sources_of(range.extent())) {
        if (sources_of(range.start).contains(source)) needs_.indices[source].sorted = true;
      }
    }
  }

  Buffers buffers_;
  /// Every value assigned to each buffer.
  std::multimap<std::string, Expr> values_;
  Needs needs_;
};

}  // namespace

Needs needs_of(const Program& program) { return NeedFinder(program).needs(); }

}  // namespace dojo::check
