// The part of the printer that writes expressions, indices and ranges.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ir/spelling.h"
#include "core/ir/traverse.h"

namespace dojo {

/// Text, and how tightly its outermost operator binds.
struct Phrase {
  std::string text;
  Precedence precedence = Precedence::Primary;
};

/// The ways to write one expression.
struct Wording {
  /// Reads back as the expression wherever it stands.
  Phrase exact;
  /// The exact phrase is of literals, sizes and indices, so it would adapt to a type that it met.
  bool weak = false;
  /// Reads back as the expression where it meets the expression's type: `0` for `f32(0)`.
  std::optional<Phrase> loose;
};

class ExprPrinter {
 public:
  /// A reduction's range is left out where the shapes of `buffers` imply it.
  explicit ExprPrinter(Buffers buffers = {}) : buffers_(std::move(buffers)) {}

  Wording expr(const Expr& value) const;
  std::string index(const Index& value) const;
  /// `[i, j]`, or nothing for a scalar.
  std::string brackets(const std::vector<Index>& indices) const;
  std::string access(const Access& element) const;
  std::string range(const Range& values) const;

  /// Whether the reader would infer the first of `ranges` from the others, `body` and `target`.
  bool is_implied(std::span<const Range> ranges, const Expr& body, const Access* target) const;

 private:
  Wording apply(const Apply& node) const;
  Wording reduction(const Reduce& node) const;
  Phrase polynomial(const Index& value) const;
  Phrase product(const std::vector<Atom>& factors, std::int64_t coefficient) const;
  Phrase atom(const Atom& value) const;

  Buffers buffers_;
};

}  // namespace dojo
