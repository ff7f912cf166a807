// Code that runs only on finding a NaN. It is kept small, and decides nothing about the rest.
#pragma once

#include "core/analysis/uses.h"

namespace dojo::expert {

bool tests_for_nan(const Expr& condition);

/// Whether the use is reached only through such a test.
bool is_in_repair(const Use& use);

/// Whether the statement reduces only where it finds a NaN, and then for that element alone.
bool reduces_only_to_repair(const Assign& statement);

}  // namespace dojo::expert
