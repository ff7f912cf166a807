// A Hugging Face folder.
#pragma once

#include "apps/checkpoint/contents.h"
#include "support/json.h"

namespace dojo::checkpoint {

/// Reads config.json. Fails on an architecture or a quantisation that is not supported.
Json read_config(const std::filesystem::path& folder);

Contents read_folder(const std::filesystem::path& folder);
/// With no tensors, and the side files that lie beside it.
Contents read_lone_config(const std::filesystem::path& path);

/// Whether `transformers` holds this matrix as [in, out], as it does those of GPT-2's Conv1D.
bool is_conv1d_weight(const std::string& model_type, const std::string& name);

}  // namespace dojo::checkpoint
