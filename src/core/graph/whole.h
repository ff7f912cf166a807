#pragma once

#include "core/ir/execution_plan.h"

namespace dojo::graph {

/// All of a model's steps as one kernel, in which its constants are written out. Fails if those are
/// large. It is yet to go through finalise().
Program as_one_kernel(const ExecutionPlan& model);

}  // namespace dojo::graph
