#pragma once

#include <string>

namespace dojo::checkpoint::gguf {

/// What `transformers` calls a tensor of that architecture. Fails if it has no such tensor.
std::string hugging_face_name(const std::string& architecture, const std::string& name);

}  // namespace dojo::checkpoint::gguf
