// A tokenizer as C11 that needs only libc.
#pragma once

#include <string>

#include "apps/tokenizer/tokenizer.h"

namespace dojo::tokenizer {

/// Text to paste into one C file. Every name in it starts with `dojo_tokenizer_`, and none is
/// exported. It defines these, which any number of threads may call:
///
///     // The number of ids, even if that is over `capacity`; -1 for invalid UTF-8; -2 if memory
///     // runs out. `is_plain` is NULL, or flags the bytes that no special token may overlap.
///     static int64_t dojo_tokenizer_encode(const char *text, size_t bytes,
///                                          const unsigned char *is_plain, int32_t *ids,
///                                          int64_t capacity);
///     // As bytes_of(), with no terminating zero. NULL for an id out of range.
///     static const char *dojo_tokenizer_bytes(int32_t id, size_t *bytes);
///     static int dojo_tokenizer_is_special(int32_t id);
///
/// Fails, naming the part, on what it cannot express: WordPiece, and BERT's kinds of step.
std::string c_source(const Tokenizer& tokenizer);

}  // namespace dojo::tokenizer
