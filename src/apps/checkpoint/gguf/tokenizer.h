#pragma once

#include "apps/checkpoint/gguf/vocabulary.h"

namespace dojo::checkpoint::gguf {

/// The text of the tokenizer.json that the vocabulary was converted from, or of one that does the
/// same.
std::string tokenizer_json(const Metadata& metadata, const Vocabulary& vocabulary);

}  // namespace dojo::checkpoint::gguf
