#pragma once

#include "frontend/notation/context.h"

namespace dojo::notation {

/// Appends the statements to `out`, binding their names in the scope's current block.
void read_statements(Context& context, const Statements& statements, Block& out);

/// Binds the name of a `size` line.
void define_size(Context& context, const SizeDefinition& definition);

/// Reads statements whose names end with them.
Block read_block(Context& context, const Statements& statements);

}  // namespace dojo::notation
