// Playing moves on the text of a kernel.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/moves/move.h"

namespace dojo::moves_test {

using Lines = std::vector<std::string>;
using testing::HasSubstr;

inline const std::string kVector = "kernel k(x: f32[N], inout y: f32[N]):\n";
inline const std::string kCopy = kVector + "    for i in 0..N: y[i] = x[i]\n";

Schedule schedule_of(const Lines& moves);

/// The text of the result, which must compute what the source does and read back as itself.
std::string after(const std::string& source, const Lines& moves);

/// Why the last move is refused. The others must be legal.
std::string refusal(const std::string& source, const Lines& moves);

/// Matches a text that has these parts, in this order.
testing::Matcher<const std::string&> Shows(const Lines& parts);

inline auto Lacks(const std::string& part) { return testing::Not(HasSubstr(part)); }

}  // namespace dojo::moves_test
