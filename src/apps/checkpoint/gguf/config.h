#pragma once

#include "apps/checkpoint/gguf/container.h"
#include "support/json.h"

namespace dojo::checkpoint::gguf {

/// Fails on one that is not supported.
std::string architecture_of(const Metadata& metadata);

/// The config.json that `transformers` would have. Fails on a setting that has no place in it.
Json translate_config(const Container& container);

}  // namespace dojo::checkpoint::gguf
