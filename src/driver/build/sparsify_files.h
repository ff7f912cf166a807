// What `dojo sparsify -o` may replace.
#pragma once

#include "driver/build/source.h"
#include "frontend/onnx/file.h"
#include "support/ownership.h"

namespace dojo {

/// Fails if writing the pruned `model` there would replace the source or its data; or, unforced,
/// anything else but an earlier pruning.
void require_room_for_pruned(const Source& source, onnx::File& model,
                             const std::filesystem::path& destination, const Force& force);

}  // namespace dojo
