// How a changed model compares with its original.
#pragma once

#include "driver/build/comparison.h"

namespace dojo::cli {

std::string percentage(double share);
void print_comparison(const Comparison& comparison);

}  // namespace dojo::cli
