#pragma once

#include "core/model/model.h"
#include "dojo/outline.h"

namespace dojo {

Outline outline_of(const ModelDefinition& model, const ModelEntry& entry);

}  // namespace dojo
