#pragma once

#include "apps/checkpoint/contents.h"

namespace dojo::checkpoint {

/// Gathers them from the side files, with the precedence that `transformers` gives those.
Checkpoint::ChatSettings read_chat_settings(const Contents& contents);

}  // namespace dojo::checkpoint
