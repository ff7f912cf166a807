// Arguments for a kernel at awkward sizes, and the comparison of what two runs leave in them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/interpreter/interpret.h"

namespace dojo::trial {

inline bool accepts(const Program& program, const Sizes& sizes) {
  try {
    fix_sizes(program, sizes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Each way of giving the open sizes these values that the kernel accepts.
inline std::vector<Sizes> size_grid(const Program& program, const std::vector<int>& values) {
  std::vector<Sizes> grid{{}};
  for (const std::string& name : program.all_sizes()) {
    std::vector<Sizes> wider;
    for (Sizes sizes : grid) {
      for (const int value : values) {
        sizes[name] = value;
        wider.push_back(sizes);
      }
    }
    grid = std::move(wider);
  }
  std::erase_if(grid, [&](const Sizes& sizes) { return !accepts(program, sizes); });
  EXPECT_FALSE(grid.empty());
  return grid;
}

/// Floats are quarters from -4 to 4, so that short sums are exact in any order. Integers are 0 to
/// 3, so that they can be subscripts. In an array called `wild`, some floats are not finite.
inline void fill(const Array& array, const std::string& name, std::uint32_t& state) {
  for (std::int64_t position = 0; position < array.count(); ++position) {
    state = (state * 1664525) + 1013904223;
    const std::uint32_t random = state >> 16;
    if (!is_float(array.type())) {
      array.set_integer(position, random % (array.type() == Type::Bool ? 2 : 4));
    } else if (name == "wild" && random % 7 < 2) {
      array.set_real(position, random % 7 == 0 ? NAN : -INFINITY);
    } else {
      array.set_real(position, ((random % 33) / 4.0) - 4);
    }
  }
}

/// The same values every time.
inline Arguments arguments_for(const Program& program, const Sizes& sizes) {
  Arguments arguments{sizes, {}};
  std::uint32_t state = 1;
  for (const Parameter& parameter : program.parameters) {
    const Buffer& buffer = parameter.buffer;
    if (parameter.role == Role::Size) continue;
    std::vector<std::int64_t> shape;
    for (const Index& dimension : buffer.shape) {
      shape.push_back(evaluate(dimension, sizes).value());
    }
    fill(arguments.arrays[buffer.name] = Array(buffer.type, shape), buffer.name, state);
  }
  return arguments;
}

inline bool agree(const Array& expected, const Array& actual, std::int64_t position) {
  if (!is_float(expected.type())) return expected.integer(position) == actual.integer(position);
  const double a = expected.real(position);
  const double b = actual.real(position);
  if (!std::isfinite(a)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= 1e-5 * std::max(std::abs(a), 1.0);
}

inline testing::AssertionResult same_values(const Arguments& expected, const Arguments& actual) {
  for (const auto& [name, array] : expected.arrays) {
    const Array& other = actual.arrays.at(name);
    for (std::int64_t position = 0; position < array.count(); ++position) {
      if (agree(array, other, position)) continue;
      return testing::AssertionFailure() << "element " << position << " of " << name << " is "
                                         << other.real(position) << ", not " << array.real(position)
                                         << ", at " << testing::PrintToString(expected.sizes);
    }
  }
  return testing::AssertionSuccess();
}

inline Arguments interpreted(const Program& program, const Sizes& sizes) {
  Arguments arguments = arguments_for(program, sizes);
  interpret(program, arguments);
  return arguments;
}

}  // namespace dojo::trial
