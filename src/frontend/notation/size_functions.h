// What the library may ask about a size, to choose its algorithm as it is read.
//
//   is_fixed(N)         whether it is a number
//   largest_factor(N)   the largest prime factor of a number
//   middle_factor(N)    its largest factor that is at most its square root
#pragma once

#include <string>

#include "core/ir/expr.h"

namespace dojo::notation {

bool is_size_function(const std::string& name);
Expr apply_size_function(const std::string& name, const Index& size);

}  // namespace dojo::notation
