// Rounds a matrix a column at a time, and has the columns that are left make up for each one's
// error, as far as their inputs are correlated. The idea is GPTQ's (arXiv 2210.17323), in the form
// that needs only one factorisation (QuIP, arXiv 2307.13304).
#pragma once

#include <vector>

#include "apps/language/rounding.h"

namespace dojo::language {

class Compensator {
 public:
  /// From the Gram matrix of the inputs. Fails if that is not finite.
  explicit Compensator(const Array& gram);

  checkpoint::GroupedMatrix round(const MatrixRows& matrix, GroupFormat format) const;

 private:
  /// Each input's mean square, damped.
  std::vector<float> importance_;
  /// The columns with the largest inputs go first, while most others can still help.
  std::vector<std::int64_t> order_;
  /// In that order and column-major: the share of each earlier column's error that a column takes.
  std::vector<float> feedback_;
};

}  // namespace dojo::language
