#include "apps/checkpoint/gguf/container.h"

#include <algorithm>

#include "apps/checkpoint/extents.h"
#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {
namespace {

constexpr std::uint64_t kMostEntries = 1 << 16;
constexpr std::uint32_t kMostDimensions = 4;
constexpr std::int64_t kDefaultAlignment = 32;

void check_magic_and_version(Cursor& cursor) {
  if (!cursor.rest().starts_with("GGUF")) fail("it is not a GGUF file");
  cursor.take(4);
  const auto version = cursor.number<std::uint32_t>();
  if (version != 0 && (version & 0xFFFFU) == 0) fail("big-endian GGUF is not supported");
  if (version != 2 && version != 3) {
    fail("version {} of GGUF is not supported; Dojo reads 2 and 3", version);
  }
}

std::uint64_t read_entry_count(Cursor& cursor, std::string_view of) {
  const auto count = cursor.number<std::uint64_t>();
  if (count > kMostEntries) fail("it has {} {}, over the limit of {}", count, of, kMostEntries);
  return count;
}

/// Reads what follows the name, but not the data.
Extent read_tensor_entry(Cursor& cursor, const std::string& name, Tensor& tensor) {
  const auto dimensions = cursor.number<std::uint32_t>();
  if (dimensions == 0 || dimensions > kMostDimensions) fail("it has {} dimensions", dimensions);
  for (std::uint32_t each = 0; each < dimensions; ++each) {
    tensor.shape.insert(tensor.shape.begin(), cursor.number<std::int64_t>());
  }
  const Format& format = format_numbered(cursor.number<std::uint32_t>());
  tensor.format = &format;
  const std::int64_t count = element_count(tensor.shape);
  if (count == 0) fail("it is empty");
  if (tensor.shape.back() % format.block_elements != 0) {
    fail("its rows of {} are not whole blocks of {}", tensor.shape.back(), format.name);
  }
  const auto start = cursor.number<std::int64_t>();
  if (start < 0) fail("its offset is too large");
  return {start, count / format.block_elements * format.block_bytes, name};
}

void refuse_parts(const Metadata& metadata) {
  if (const std::int64_t parts = metadata.count("split.count").value_or(1); parts > 1) {
    fail("it is one of {} parts (split.count); join them with `llama-gguf-split --merge`", parts);
  }
}

}  // namespace

Container parse_container(const Array& file) {
  Container container{.file = file};
  Cursor cursor(file.view());
  check_magic_and_version(cursor);
  const std::uint64_t tensors = read_entry_count(cursor, "tensors");
  const std::uint64_t keys = read_entry_count(cursor, "keys");
  for (std::uint64_t each = 0; each < keys; ++each) {
    container.metadata.read_entry(cursor);
  }
  refuse_parts(container.metadata);
  const std::int64_t alignment =
      container.metadata.count("general.alignment").value_or(kDefaultAlignment);
  if (!std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    fail("general.alignment must be a power of 2");
  }

  std::vector<Extent> extents;
  for (std::uint64_t each = 0; each < tensors; ++each) {
    const std::string name(cursor.string());
    within("the tensor " + in_quotes(name), [&] {
      if (container.tensors.contains(name)) fail("it is there twice");
      extents.push_back(read_tensor_entry(cursor, name, container.tensors[name]));
      if (extents.back().start % alignment != 0) fail("it is not aligned to {} bytes", alignment);
    });
  }
  const std::int64_t size = std::ssize(file.view());
  const std::int64_t header = size - std::ssize(cursor.rest());
  const std::int64_t data = std::min(size, (header + alignment - 1) / alignment * alignment);
  check_extents(extents, size - data);
  for (const Extent& extent : extents) {
    container.tensors[extent.name].bytes = file.part(data + extent.start, Type::U8, {extent.bytes});
  }
  return container;
}

}  // namespace dojo::checkpoint::gguf
