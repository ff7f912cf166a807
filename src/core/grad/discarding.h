// A value that is discarded has a seed of 0. It must contribute 0 even if its own slope is
// infinite or NaN.
#pragma once

#include "core/grad/draft.h"
#include "core/grad/rules.h"

namespace dojo::grad {

/// A seed on its way down an expression.
class Seed {
 public:
  explicit Seed(const Expr& value) : value_(value), factors_{value} {}

  /// The product of all the slopes so far, which is NaN where 0 has met NaN or infinity.
  const Expr& plain() const { return value_; }
  /// The same, but 0 there. A test of the factors alone would lose the slope in them, which a
  /// second derivative needs.
  Expr careful() const;

  Seed after(const Share& share) const;

 private:
  Expr value_;
  std::vector<Expr> factors_;
  /// How many of the factors come before a slope that may not be finite.
  std::size_t exposed_ = 0;
};

/// Takes each matrix product or convolution of careful terms plainly, and then carefully only for
/// the elements that came out as NaN.
Block with_plain_contractions(const Block& block, const Facts& facts, Draft& draft);

/// Takes every careful term plainly.
Block without_guards(const Block& block);

}  // namespace dojo::grad
