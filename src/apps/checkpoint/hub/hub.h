#pragma once

#include "apps/checkpoint/checkpoint.h"
#include "apps/checkpoint/hub/name.h"

namespace dojo::checkpoint::hub {

/// The model's folder or GGUF file in Hugging Face's cache. Only what is missing is downloaded.
std::filesystem::path locate(const Name& name, const Progress& progress);

}  // namespace dojo::checkpoint::hub
