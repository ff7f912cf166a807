// Calls that have a gradient of their own. While a program is differentiated, each stands as an
// `if` with the callee's statements on one side and its rule on the other, so that whatever renames
// or keeps a buffer reaches both. No analysis looks inside.
#pragma once

#include "core/grad/adjoint.h"

namespace dojo::grad {

Program with_rules_in_place(Program program);

/// Which of Program::ruled_calls the statement stands for, if any.
std::optional<std::size_t> ruled_call_of(const Stmt& stmt);

/// With the callees' statements alone.
Block with_rules_left_out(const Block& block);
/// With neither those nor the rules.
Block without_ruled_calls(const Block& block);

/// The backward pass of one: its rule, between the seeds and the slopes of the call.
Block linked_rule(const If& both, const RuledCall& call, const SlopeBuffers& slopes, Draft& draft);

}  // namespace dojo::grad
