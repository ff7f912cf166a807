#include "core/ir/spelling.h"

#include <array>

namespace dojo {
namespace {

constexpr std::array<Operator, 23> kOperators{{
    {Op::Or, "or", Precedence::Or},
    {Op::And, "and", Precedence::And},
    {Op::Not, "not", Precedence::Not},
    {Op::Less, "<", Precedence::Comparison},
    {Op::LessEqual, "<=", Precedence::Comparison},
    {Op::Greater, ">", Precedence::Comparison},
    {Op::GreaterEqual, ">=", Precedence::Comparison},
    {Op::Equal, "==", Precedence::Comparison},
    {Op::NotEqual, "!=", Precedence::Comparison},
    {Op::BitOr, "|", Precedence::BitOr},
    {Op::BitXor, "^", Precedence::BitXor},
    {Op::BitAnd, "&", Precedence::BitAnd},
    {Op::ShiftLeft, "<<", Precedence::Shift},
    {Op::ShiftRight, ">>", Precedence::Shift},
    {Op::Add, "+", Precedence::Sum},
    {Op::Sub, "-", Precedence::Sum},
    {Op::Mul, "*", Precedence::Product},
    {Op::Div, "/", Precedence::Product},
    {Op::FloorDiv, "//", Precedence::Product},
    {Op::Mod, "%", Precedence::Product},
    {Op::Neg, "-", Precedence::Unary},
    {Op::BitNot, "~", Precedence::Unary},
    {Op::Pow, "**", Precedence::Power},
}};

}  // namespace

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

std::span<const Operator> operators() { return kOperators; }

const Operator* operator_for(Op op) {
  for (const Operator& entry : kOperators) {
    if (entry.op == op) return &entry;
  }
  return nullptr;
}

bool makes_integers_real(Op op) {
  return op == Op::Div || op == Op::IsNan || (op >= Op::Exp && op <= Op::Atan2);
}

std::string fill_index(std::size_t dimension) { return "i" + std::to_string(dimension); }

std::string comma_separated(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    text += text.empty() ? item : ", " + item;
  }
  return text;
}

std::string NamePool::next(const std::string& wanted) {
  if (!taken_.contains(wanted)) return wanted;
  int& suffix = suffixes_.try_emplace(wanted, 2).first->second;
  while (taken_.contains(wanted + "_" + std::to_string(suffix))) {
    ++suffix;
  }
  return wanted + "_" + std::to_string(suffix);
}

std::string NamePool::take(const std::string& wanted) { return *taken_.insert(next(wanted)).first; }

}  // namespace dojo
