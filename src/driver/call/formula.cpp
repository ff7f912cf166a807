#include "driver/call/formula.h"

#include <algorithm>

#include "support/error.h"

namespace dojo {

Formula::Formula(const Index& index, const std::vector<std::string>& sizes)
    : Formula(Kind::Constant, index.constant_term()) {
  if (index.terms().empty()) return;
  if (const Atom* atom = index.as_atom()) {
    *this = of_atom(*atom, sizes);
    return;
  }
  kind_ = Kind::Sum;
  operands_.push_back({Kind::Constant, index.constant_term()});
  for (const Term& term : index.terms()) {
    Formula product(Kind::Product, 0);
    product.operands_.push_back({Kind::Constant, term.coefficient});
    for (const Atom& factor : term.factors) {
      product.operands_.push_back(of_atom(factor, sizes));
    }
    operands_.push_back(std::move(product));
  }
}

Formula Formula::of_atom(const Atom& atom, const std::vector<std::string>& sizes) {
  Formula formula(Kind::Size, 0);
  switch (atom->kind) {
    case AtomKind::Variable: {
      const auto found = std::ranges::find(sizes, atom->name);
      if (found == sizes.end()) internal_error("a shape uses " + atom->name + ", which is no size");
      formula.value_ = found - sizes.begin();
      break;
    }
    case AtomKind::Quotient: formula.kind_ = Kind::Quotient; break;
    case AtomKind::Remainder: formula.kind_ = Kind::Remainder; break;
    case AtomKind::Min: formula.kind_ = Kind::Min; break;
    case AtomKind::Max: formula.kind_ = Kind::Max; break;
    case AtomKind::Data: internal_error("a parameter's shape reads data");
  }
  for (const Index& operand : atom->operands) {
    formula.operands_.emplace_back(operand, sizes);
  }
  return formula;
}

std::optional<std::int64_t> Formula::combine(std::int64_t a, std::int64_t b) const {
  std::int64_t result = 0;
  switch (kind_) {
    case Kind::Sum:
      return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Kind::Product:
      return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Kind::Quotient: return floor_div(a, b);
    case Kind::Remainder: return floor_mod(a, b);
    case Kind::Min: return std::min(a, b);
    default: return std::max(a, b);
  }
}

std::optional<std::int64_t> Formula::evaluate(std::span<const std::int64_t> sizes) const {
  if (kind_ == Kind::Constant) return value_;
  if (kind_ == Kind::Size) return sizes[static_cast<std::size_t>(value_)];
  std::optional<std::int64_t> result = operands_.front().evaluate(sizes);
  for (auto operand = operands_.begin() + 1; result && operand != operands_.end(); ++operand) {
    const std::optional<std::int64_t> value = operand->evaluate(sizes);
    result = value ? combine(*result, *value) : std::nullopt;
  }
  return result;
}

bool Formula::is_rising() const {
  switch (kind_) {
    case Kind::Remainder: return false;
    case Kind::Product: return std::ranges::all_of(operands_, &Formula::is_rising_from_zero);
    case Kind::Quotient:
      return operands_[0].is_rising() && operands_[1].kind_ == Kind::Constant &&
             operands_[1].value_ > 0;
    default: return std::ranges::all_of(operands_, &Formula::is_rising);
  }
}

/// Rising and never negative, which is what the factors of a rising product must be.
bool Formula::is_rising_from_zero() const {
  if (kind_ == Kind::Constant) return value_ >= 0;
  return is_rising() && std::ranges::all_of(operands_, &Formula::is_rising_from_zero);
}

}  // namespace dojo
