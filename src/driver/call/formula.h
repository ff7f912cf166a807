#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ir/index.h"

namespace dojo {

/// An Index of sizes that finds each by position, so that a call can evaluate it in nanoseconds.
class Formula {
 public:
  /// `sizes` names the positions.
  Formula(const Index& index, const std::vector<std::string>& sizes);

  /// Nothing if the value overflows.
  std::optional<std::int64_t> evaluate(std::span<const std::int64_t> sizes) const;
  /// Whether its form shows that it never falls as any size grows from 0.
  bool is_rising() const;

 private:
  enum class Kind : std::uint8_t { Constant, Size, Sum, Product, Quotient, Remainder, Min, Max };

  Formula(Kind kind, std::int64_t value) : kind_(kind), value_(value) {}
  static Formula of_atom(const Atom& atom, const std::vector<std::string>& sizes);
  std::optional<std::int64_t> combine(std::int64_t a, std::int64_t b) const;
  bool is_rising_from_zero() const;

  Kind kind_;
  /// A Constant, or the position of a Size.
  std::int64_t value_;
  std::vector<Formula> operands_;
};

}  // namespace dojo
