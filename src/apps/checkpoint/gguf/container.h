// The layout of a GGUF file: typed metadata, a table of tensors, and their data.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "apps/checkpoint/gguf/formats.h"
#include "apps/checkpoint/gguf/metadata.h"

namespace dojo::checkpoint::gguf {

struct Tensor {
  /// Row-major, which is the reverse of the file's order.
  std::vector<std::int64_t> shape;
  const Format* format = nullptr;
  Array bytes;
};

struct Container {
  Array file;
  Metadata metadata;
  std::map<std::string, Tensor> tensors;
};

Container parse_container(const Array& file);

}  // namespace dojo::checkpoint::gguf
