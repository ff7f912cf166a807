// The safetensors format: a header's length in 8 bytes, the header in JSON, and the data.
#pragma once

#include <map>
#include <string>

#include "support/array.h"

namespace dojo::checkpoint {

struct Safetensors {
  /// Parts of the file's bytes, which may not be aligned.
  std::map<std::string, Array> tensors;
  std::map<std::string, std::string> metadata;
};

/// Reads only the header.
Safetensors parse_safetensors(const Array& file);

/// As in `BF16`.
std::string safetensors_dtype(Type type);

}  // namespace dojo::checkpoint
