// Loads and stores of four neighbouring f32 elements by one thread of a GPU.
#pragma once

#include <span>

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// Loads at once each four neighbours that the copies of an assignment are sure to read.
void preload_fours(std::span<const Stmt> copies, const Scope& scope);

/// Lowers the first four copies, if they store neighbours in order.
bool store_four(std::span<const Stmt> copies, const Scope& scope);

}  // namespace dojo::lowering
