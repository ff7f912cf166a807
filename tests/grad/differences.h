// Compares a gradient, as the interpreter runs it, with central differences.
#pragma once

#include <optional>

#include "core/grad/gradient.h"
#include "core/interpreter/arguments.h"

namespace dojo::grad {

std::vector<std::string> float_parameters(const Program& program);

/// Printed and read back, as a user gets it.
Program gradient_of(const Program& program, const Plan& plan = {}, bool returns_value = false);

/// Floats are between -1 and 1, and integers from 0 to 2.
Arguments random_arguments(const Program& program, const Sizes& sizes, std::uint64_t seed);

/// What is wrong with the gradient for all the float parameters, if anything. They must be `f64`.
std::optional<std::string> fault_in_gradient(const Program& program, const Sizes& sizes,
                                             const Plan& plan = {}, std::uint64_t seed = 1);

}  // namespace dojo::grad
