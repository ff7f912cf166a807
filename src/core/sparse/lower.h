// From a program that treats a sparse matrix as a whole one to loops over its stored blocks.
#pragma once

#include <optional>

#include "core/ir/program.h"
#include "core/sparse/array.h"

namespace dojo::sparse {

/// The parameter becomes its blocks, their block columns and the start of each block row. For a
/// result, those last two are inputs. Subscripts must be made safe before this and after it.
Program lower_to_blocks(const Program& program, const SparseArray& array);

/// A read of the matrix `buffer` that makes all of `term` zero where it is zero.
std::optional<Access> vanishing_factor(const Expr& term, const std::string& buffer);

}  // namespace dojo::sparse
