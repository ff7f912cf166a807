#pragma once

#include <functional>

#include "core/interpreter/arguments.h"
#include "core/ir/execution_plan.h"

namespace dojo {

/// Takes the number of one of a plan's kernels.
using RunKernel = std::function<void(std::size_t, const Arguments&)>;

/// Runs a plan's steps one by one, on the arguments of its interface. A slot has memory only from
/// its first step to its last.
void run_steps(const ExecutionPlan& plan, const Arguments& arguments, const RunKernel& run_kernel);

}  // namespace dojo
