// What lies between the chosen inputs and the outputs.
#pragma once

#include "core/ir/traverse.h"

namespace dojo::grad {

/// The float buffers that a value has a slope in. Conditions, subscripts and steps have none.
Names sloping_reads(const Expr& value);

/// The buffers that vary with `inputs`, and with which `outputs` vary.
Names active_buffers(const Block& body, const Names& inputs, const Names& outputs,
                     const std::vector<RuledCall>& calls);

}  // namespace dojo::grad
