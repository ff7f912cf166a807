// Multiplies out a schema's combinators: its disjunctive normal form.
#pragma once

#include <map>
#include <vector>

#include "apps/sampling/schema/document.h"

namespace dojo::sampling {

/// Subschemas that a value must satisfy together.
using Conjunction = std::vector<SubschemaId>;

class Expander {
 public:
  Expander(const Document& document, Budget& budget) : document_(document), budget_(budget) {}

  /// Alternatives that together mean the same, and whose subschemas are assertions alone.
  std::vector<Conjunction> expand(const Conjunction& conjunction);

 private:
  using Alternatives = std::vector<Conjunction>;

  const Alternatives& alternatives_of(SubschemaId id);
  Alternatives product(const Alternatives& left, const Alternatives& right);

  const Document& document_;
  Budget& budget_;
  std::map<SubschemaId, Alternatives> known_;
  std::vector<SubschemaId> open_;
};

}  // namespace dojo::sampling
