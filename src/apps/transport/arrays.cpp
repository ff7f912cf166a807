#include "apps/transport/arrays.h"

#include <cstring>
#include <map>

namespace dojo::transport {
namespace {

/// From one index of an axis to the next.
std::int64_t stride_of(const Array& array, std::size_t axis) {
  std::int64_t bytes = byte_size(array.type());
  for (const std::int64_t size : std::span(array.shape()).subspan(axis + 1)) {
    bytes *= size;
  }
  return bytes;
}

std::vector<std::shared_ptr<std::byte>>& spare_memory(std::int64_t bytes) {
  thread_local std::map<std::int64_t, std::vector<std::shared_ptr<std::byte>>> by_size;
  return by_size[bytes];
}

}  // namespace

Array recycled(Type type, std::vector<std::int64_t> shape) {
  std::int64_t bytes = byte_size(type);
  for (const std::int64_t size : shape) {
    bytes *= size;
  }
  std::vector<std::shared_ptr<std::byte>>& spares = spare_memory(bytes);
  if (spares.empty()) spares.push_back(Array(type, shape).storage());
  std::byte* const data = spares.back().get();
  auto give_back = [bytes, memory = std::move(spares.back())](std::byte* /*data*/) mutable {
    spare_memory(bytes).push_back(std::move(memory));
  };
  spares.pop_back();
  return {type, std::move(shape), {data, std::move(give_back)}};
}

Array rows_of(const Array& array, Range rows) {
  std::vector<std::int64_t> shape = array.shape();
  shape[0] = rows.size();
  return array.part(rows.first * stride_of(array, 0), array.type(), shape);
}

Array row_of(const Array& array, std::int64_t row) {
  return rows_of(array, {row, row + 1}).reshaped({array.shape().begin() + 1, array.shape().end()});
}

Array columns_of(const Array& array, Range columns) {
  std::vector<std::int64_t> shape = array.shape();
  shape[1] = columns.size();
  Array copy = recycled(array.type(), shape);
  const std::byte* const start = array.data() + (columns.first * stride_of(array, 1));
  const std::int64_t stride = stride_of(array, 0);
  const std::int64_t bytes = stride_of(copy, 0);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    std::memcpy(copy.data() + (row * bytes), start + (row * stride), bytes);
  }
  return copy;
}

void set_columns(const Array& array, std::int64_t first, const Array& source) {
  std::byte* const start = array.data() + (first * stride_of(array, 1));
  const std::int64_t stride = stride_of(array, 0);
  const std::int64_t bytes = stride_of(source, 0);
  for (std::int64_t row = 0; row < source.shape()[0]; ++row) {
    std::memcpy(start + (row * stride), source.data() + (row * bytes), bytes);
  }
}

}  // namespace dojo::transport
