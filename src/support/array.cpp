#include "support/array.h"

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/half.h"
#include "support/text.h"

namespace dojo {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

[[noreturn]] void fail_to_allocate(Type type, const std::vector<std::int64_t>& shape) {
  fail("not enough memory for an array {}{}", type_name(type), bracketed(shape));
}

std::size_t checked_bytes(Type type, const std::vector<std::int64_t>& shape) {
  std::int64_t bytes = byte_size(type);
  bool overflows = false;
  bool empty = false;
  for (const std::int64_t dimension : shape) {
    if (dimension < 0) fail("the shape {} has a negative dimension", bracketed(shape));
    overflows = __builtin_mul_overflow(bytes, dimension, &bytes) || overflows;
    empty = empty || dimension == 0;
  }
  if (overflows && !empty) fail_to_allocate(type, shape);
  return static_cast<std::size_t>(packed_bytes(type, bytes));
}

template <class T>
T read(const std::byte* data, std::int64_t position) {
  T value;
  std::memcpy(&value, data + (position * sizeof(T)), sizeof(T));
  return value;
}

template <class T>
void write(std::byte* data, std::int64_t position, T value) {
  std::memcpy(data + (position * sizeof(T)), &value, sizeof(T));
}

void write_nibble(std::byte* data, std::int64_t position, std::int64_t value) {
  const std::int64_t shift = 4 * (position % 2);
  const std::int64_t other = read<std::uint8_t>(data, position / 2) & ~(15 << shift);
  write(data, position / 2, static_cast<std::uint8_t>(other | ((value & 15) << shift)));
}

}  // namespace

std::int64_t saturate_integer(double value, Type type) {
  if (type == Type::Bool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(lowest_integer(type))) return lowest_integer(type);
  if (value >= static_cast<double>(highest_integer(type))) return highest_integer(type);
  return static_cast<std::int64_t>(value);
}

Array::Array(Type type, std::vector<std::int64_t> shape) : type_(type), shape_(std::move(shape)) {
  const std::size_t size = checked_bytes(type_, shape_);
  const bool huge = size >= 2 * kHugePage;
  const std::size_t alignment = huge ? kHugePage : kCacheLine;
  void* memory = nullptr;
  // An exact size lets a sanitiser see an overrun, but even an empty array needs an address.
  if (posix_memalign(&memory, alignment, size == 0 ? 1 : size) != 0) {
    fail_to_allocate(type_, shape_);
  }
  // Faulting in small pages takes longer than most kernels do. The advice may be ignored.
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  storage_.reset(static_cast<std::byte*>(memory), [](std::byte* data) { std::free(data); });
  // No element covers the last half of an odd number's last byte.
  if (is_nibble(type_) && size > 0) data()[size - 1] = {};
}

Array::Array(Type type, std::vector<std::int64_t> shape, std::shared_ptr<std::byte> storage)
    : type_(type), shape_(std::move(shape)), storage_(std::move(storage)) {}

Array Array::zeros(Type type, std::vector<std::int64_t> shape) {
  Array array(type, std::move(shape));
  std::memset(array.data(), 0, array.bytes());
  return array;
}

std::int64_t Array::count() const {
  std::uint64_t product = 1;  // Unsigned, as it may wrap before it meets a dimension of 0.
  for (const std::int64_t dimension : shape_) {
    product *= static_cast<std::uint64_t>(dimension);
  }
  return static_cast<std::int64_t>(product);
}

std::size_t Array::bytes() const {
  return packed_bytes(type_, static_cast<std::size_t>(count()) * byte_size(type_));
}

Array Array::clone() const {
  Array copy(type_, shape_);
  if (bytes() != 0) std::memcpy(copy.data(), data(), bytes());
  return copy;
}

Array Array::repacked(Type type) const {
  if (type == type_ || unpacked_type(type) != unpacked_type(type_)) return *this;
  const Array copy(type, shape_);
  const std::int64_t elements = count();
  for (std::int64_t position = 0; position < elements; ++position) {
    const std::int64_t value = integer(position);
    if (value != wrap_integer(value, type))
      fail("element {} is {}, which {} cannot hold", position, value, type_name(type));
    copy.set_integer(position, value);
  }
  return copy;
}

Array Array::parts() const {
  if (!is_complex(type_)) return *this;
  std::vector<std::int64_t> shape = shape_;
  shape.push_back(2);
  return {part_type(type_), std::move(shape), storage_};
}

Array Array::as_complex() const {
  return {complex_type(type_), {shape_.begin(), shape_.end() - 1}, storage_};
}

double Array::real(std::int64_t position) const {
  switch (type_) {
    case Type::F16: return from_f16(read<std::uint16_t>(data(), position));
    case Type::BF16: return from_bf16(read<std::uint16_t>(data(), position));
    case Type::F32: return read<float>(data(), position);
    case Type::F64: return read<double>(data(), position);
    case Type::C64:
    case Type::C128: return parts().real(2 * position);
    default: return static_cast<double>(integer(position));
  }
}

std::int64_t Array::integer(std::int64_t position) const {
  switch (type_) {
    case Type::Bool: return read<std::uint8_t>(data(), position) != 0 ? 1 : 0;
    case Type::I4:
    case Type::U4:
      return wrap_integer(read<std::uint8_t>(data(), position / 2) >> (4 * (position % 2)), type_);
    case Type::I8: return read<std::int8_t>(data(), position);
    case Type::U8: return read<std::uint8_t>(data(), position);
    case Type::I16: return read<std::int16_t>(data(), position);
    case Type::U16: return read<std::uint16_t>(data(), position);
    case Type::I32: return read<std::int32_t>(data(), position);
    case Type::U32: return read<std::uint32_t>(data(), position);
    case Type::I64: return read<std::int64_t>(data(), position);
    default: return saturate_integer(real(position), Type::I64);
  }
}

void Array::set_real(std::int64_t position, double value) const {
  switch (type_) {
    case Type::F16: write(data(), position, to_f16(value)); break;
    case Type::BF16: write(data(), position, to_bf16(value)); break;
    case Type::F32: write(data(), position, static_cast<float>(value)); break;
    case Type::F64: write(data(), position, value); break;
    case Type::C64:
    case Type::C128:
      parts().set_real(2 * position, value);
      parts().set_real((2 * position) + 1, 0);
      break;
    default: set_integer(position, saturate_integer(value, type_));
  }
}

void Array::set_integer(std::int64_t position, std::int64_t value) const {
  switch (type_) {
    case Type::Bool: write<std::uint8_t>(data(), position, value != 0 ? 1 : 0); break;
    case Type::I4:
    case Type::U4: write_nibble(data(), position, value); break;
    case Type::I8:
    case Type::U8: write(data(), position, static_cast<std::uint8_t>(value)); break;
    case Type::I16:
    case Type::U16: write(data(), position, static_cast<std::uint16_t>(value)); break;
    case Type::I32:
    case Type::U32: write(data(), position, static_cast<std::uint32_t>(value)); break;
    case Type::I64: write(data(), position, value); break;
    case Type::F32: write(data(), position, static_cast<float>(value)); break;
    default: set_real(position, static_cast<double>(value));
  }
}

}  // namespace dojo
