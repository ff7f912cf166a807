#pragma once

#include "apps/language/tensors.h"
#include "dojo/stored_weight.h"

namespace dojo::language {

/// All of the model's weights. Each is read, and rounded if the settings ask, only when a build
/// needs it.
std::map<std::string, StoredWeight> weights_for(const NamedTensors& tensors,
                                                const Architecture& architecture,
                                                const checkpoint::Checkpoint& checkpoint,
                                                const Settings& settings);

}  // namespace dojo::language
