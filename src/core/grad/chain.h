// The chain rule, from the seed of a value down to the elements that it reads.
#pragma once

#include <variant>

#include "core/grad/draft.h"
#include "core/grad/norms.h"

namespace dojo::grad {

/// Ranges and conditions, outermost first.
using Enclosures = std::vector<std::variant<Range, Guard>>;

std::vector<Range> ranges_in(const Enclosures& around);
/// The value under all the conditions.
Expr under_guards(const Enclosures& around, Expr value);

/// At each point of `around`, `value` is added to the slope of an element.
struct Contribution {
  Access element;
  Enclosures around;
  Expr value;
};

struct Slopes {
  /// Temporaries that the contributions read.
  Block preparation;
  std::vector<Contribution> contributions;
};

/// What the chain rule needs to know of the whole program.
struct ChainSetting {
  Names active;
  Norms norms;
};

/// For the active buffers that a statement's value reads. `facts` hold outside the statement.
Slopes slopes_of(const Assign& statement, const Expr& seed, const ChainSetting& setting,
                 const Facts& facts, Draft& draft);

}  // namespace dojo::grad
