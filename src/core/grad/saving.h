#pragma once

#include "core/grad/adjoint.h"
#include "core/grad/plan.h"
#include "core/grad/recipes.h"

namespace dojo::grad {

/// The assignments that may overwrite an element which the backward pass needs. Each must save the
/// old values, so that it can be undone.
Names assignments_to_undo(const Block& body, const Adjoints& adjoints, const Recipes& recipes,
                          const Plan& plan, const Facts& facts, const Draft& draft);

}  // namespace dojo::grad
