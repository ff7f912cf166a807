// The bounds past which a text is refused. docs/notation.md lists them.
#pragma once

#include <cstddef>

namespace dojo::notation {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxNameBytes = 1000;
/// Brackets within brackets.
constexpr std::size_t kMaxBracketDepth = 200;
/// Operations within operations. A chain `a + b + c` is as deep as it is long.
constexpr std::size_t kMaxExpressionDepth = 1000;
/// Loops, conditions (each `elif` is one) and calls within one another.
constexpr std::size_t kMaxBlockDepth = 200;
/// The dimensions of an array, and the indices of one statement or reduction.
constexpr std::size_t kMaxRank = 32;
/// Names, numbers and operations in one size, bound or subscript, once it is multiplied out.
constexpr std::size_t kMaxIndexSize = 2000;
/// These two count a whole file, with its calls inlined.
constexpr std::size_t kMaxStatements = 20'000;
constexpr std::size_t kMaxOperations = 2'000'000;
/// The factor of a `vector`, `interleave` or `unroll` mark.
constexpr int kMaxMarkFactor = 4096;
constexpr std::size_t kMaxMessageBytes = 2000;
/// In one part of a complex value.
constexpr std::size_t kMaxComplexOperations = 50'000;

}  // namespace dojo::notation
