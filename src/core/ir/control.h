// Loops whose length depends on data, and errors that a program raises.
//
//     while c as t:       is       for t in 0..ENDLESS:
//         body                         if c:
//                                          body
//
// The condition does not use the index, so once it is false it stays so. The analyses and the moves
// see a loop like any other, and what runs a program stops at the first step that does nothing.
#pragma once

#include <string>
#include <vector>

#include "core/ir/program.h"

namespace dojo {

Loop while_loop(const std::string& name, const Expr& condition, Block body);

/// The condition and the body of a `while`. Null for any other loop.
const If* as_while(const Loop& loop);
/// Whether the range is that of a `while`.
bool is_endless(const Range& range);

bool has_while(const Block& block);
/// Whether something has taken a `while` apart, so that its loop would not stop.
bool has_broken_while(const Block& block);

bool has_raise(const Block& block);
/// Each once, in order.
std::vector<std::string> raised_messages(const Block& block);

}  // namespace dojo
