// Times small kernels, to learn what this machine's instructions and caches cost.
#pragma once

#include "core/target/target.h"

namespace dojo {

/// The target, which must run here, with the costs that can be measured. It takes some seconds.
Target with_measured_costs(Target target);

}  // namespace dojo
