// Requirements and examples as a person would write them.
#pragma once

#include <string>
#include <vector>

#include "core/analysis/safety/set.h"
#include "core/analysis/uses.h"

namespace dojo::safety {

/// Bool expressions that all hold just where sizes lie in none of the pieces.
std::vector<Expr> conditions_against(const std::vector<Piece>& pieces);

/// `x[2, k[i]]`: each index as a number where the values decide it.
std::string element_text(const std::string& buffer, const std::vector<Index>& indices,
                         const Sizes& values);

/// ` when N = 1, i = 0`: those of the values that bear on the shape, or on the use if there is one.
std::string when_text(const Sizes& values, const Buffer& buffer, const Use* use = nullptr);

std::vector<std::string> index_names(const Use& use);

}  // namespace dojo::safety
