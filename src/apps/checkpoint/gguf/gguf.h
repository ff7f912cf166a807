// A GGUF file, as the Hugging Face checkpoint that it was converted from.
#pragma once

#include "apps/checkpoint/contents.h"

namespace dojo::checkpoint::gguf {

/// `bytes` are those of the file at `path`.
Contents read_gguf(const std::filesystem::path& path, const Array& bytes);

}  // namespace dojo::checkpoint::gguf
