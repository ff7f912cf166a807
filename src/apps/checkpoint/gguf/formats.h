// ggml's types of tensor, and their blocks as codes, scales and offsets.
#pragma once

#include <cstdint>
#include <string_view>

#include "apps/checkpoint/checkpoint.h"

namespace dojo::checkpoint::gguf {

struct Block;

struct Format {
  std::uint32_t number = 0;
  std::string_view name;
  /// Of the values, or of the codes.
  Type type = Type::F32;
  std::int64_t block_bytes = 0;
  std::int64_t block_elements = 1;
  /// 0 for plain floats.
  std::int64_t group = 0;
  Type scale_type = Type::F32;
  bool has_offsets = false;
  void (*decode)(const std::uint8_t* bytes, Block& block) = nullptr;
};

/// Fails, by name, on one that is not supported.
const Format& format_numbered(std::uint32_t number);

/// `bytes` are the blocks of a matrix of that shape.
GroupedMatrix unpack(const Format& format, const Array& bytes,
                     const std::vector<std::int64_t>& shape);

}  // namespace dojo::checkpoint::gguf
