// Playing moves on the text of a kernel.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "moves/move.h"

namespace dojo::moves_test {

using Lines = std::vector<std::string>;
using testing::HasSubstr;

Schedule schedule_of(const Lines& moves);

/// The text of the result, which must compute what the source does and read back as itself.
std::string after(const std::string& source, const Lines& moves);

/// Why the last move is refused. The others must be legal.
std::string refusal(const std::string& source, const Lines& moves);

/// Matches a text that has these parts, in this order.
testing::Matcher<const std::string&> Shows(const Lines& parts);

inline auto Lacks(const std::string& part) { return testing::Not(HasSubstr(part)); }

}  // namespace dojo::moves_test
