// The temporaries that the backward pass could compute again, rather than keep.
#pragma once

#include "core/grad/draft.h"

namespace dojo::grad {

/// One statement defines it, and nothing that this reads changes while the temporary is in use.
struct Recipe {
  Buffer buffer;
  Stmt definition;
  /// The temporaries of its own block that it reads, and that have recipes too.
  Names sources;
  /// The loops around it, outermost first.
  std::vector<Range> loops;
  /// Some loop around it has no limit, so there is no way to keep it.
  bool must_be_remade = false;
};

using Recipes = std::map<std::string, Recipe>;

Recipes recipes_of(const Block& body, const Facts& facts);

/// What must be computed to remake a temporary, in order: its sources that are `remade`, then
/// itself.
std::vector<std::string> steps_to_remake(const std::string& name, const Recipes& recipes,
                                         const Names& remade);

}  // namespace dojo::grad
