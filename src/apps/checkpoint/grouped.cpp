#include "apps/checkpoint/grouped.h"

#include <cstring>

#include "support/error.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

int code_at(const std::int8_t* codes, bool are_nibbles, std::int64_t position) {
  if (!are_nibbles) return codes[position];
  const int nibble = (codes[position / 2] >> (4 * (position % 2))) & 15;
  return (nibble ^ 8) - 8;
}

}  // namespace

Array widened(const Array& floats) {
  if (floats.type() == Type::F32) return aligned(floats);
  Array wide(Type::F32, floats.shape());
  auto* const values = reinterpret_cast<float*>(wide.data());
  for (std::int64_t at = 0, count = floats.count(); at < count; ++at) {
    values[at] = static_cast<float>(floats.real(at));
  }
  return wide;
}

Array transposed(const Array& matrix) {
  if (matrix.shape().size() != 2) fail("it is {}, not a matrix", bracketed(matrix.shape()));
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  const std::int64_t width = byte_size(matrix.type());
  Array result(matrix.type(), {columns, rows});
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(result.data() + (((column * rows) + row) * width),
                  matrix.data() + (((row * columns) + column) * width), width);
    }
  }
  return result;
}

Array dequantised(const GroupedMatrix& matrix) {
  Array result(Type::F32, matrix.codes.shape());
  auto* const values = reinterpret_cast<float*>(result.data());
  const auto* const codes = reinterpret_cast<const std::int8_t*>(matrix.codes.data());
  const bool are_nibbles = matrix.codes.type() == Type::I4;
  const std::int64_t size = matrix.codes.shape()[1] / matrix.scales.shape()[1];
  for (std::int64_t group = 0, groups = matrix.scales.count(); group < groups; ++group) {
    const auto scale = static_cast<float>(matrix.scales.real(group));
    const auto offset = static_cast<float>(matrix.offsets ? matrix.offsets->real(group) : 0);
    for (std::int64_t at = group * size; at < (group + 1) * size; ++at) {
      values[at] = (scale * static_cast<float>(code_at(codes, are_nibbles, at))) + offset;
    }
  }
  return result;
}

}  // namespace dojo::checkpoint
