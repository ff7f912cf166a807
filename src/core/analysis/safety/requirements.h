#pragma once

#include <optional>
#include <vector>

#include "core/analysis/safety/translator.h"

namespace dojo::safety {

/// The sizes that a program accepts, which narrow as faults are found at some of them.
class Requirements {
 public:
  Requirements(const Program& program, Translator& translator);

  /// Whether a set has no point at sizes that are accepted.
  bool exclude(const Set& set) const;
  /// A point of the set at small accepted sizes, if one is found. It gives the sizes and `indices`.
  std::optional<Sizes> example(const Set& set, const std::vector<std::string>& indices = {}) const;
  /// Stops accepting the sizes at which a set has a point.
  void forbid(const Set& set);

  /// What forbid() has added, in its shortest form.
  std::vector<Expr> added();

 private:
  Set accepted_part(const Set& set) const;
  Set with_laws_of_products(Set set) const;
  std::optional<Set> with_true_terms(const Set& set) const;
  Set complement(const Piece& piece) const;
  void shorten(std::size_t position);

  Translator& translator_;
  /// What the program came with: conjunctions, joined into one, and the rest.
  Set convex_;
  std::vector<Set> alternatives_;
  std::vector<Piece> forbidden_;
};

}  // namespace dojo::safety
