#include "backend/run/check/poison.h"

#include <algorithm>
#include <cstring>

namespace dojo::check {
namespace {

using PositionVisitor = std::function<void(std::int64_t)>;

std::uint8_t byte_of(Poison poison, Type type) {
  if (poison == Poison::Second) return 0x5A;
  return is_float(type) ? 0xFF : 0xA5;  // In an integer, all ones would be the common -1.
}

std::uint64_t exponent_bits(Type type) {
  switch (type) {
    case Type::F16: return 0x7C00;
    case Type::BF16: return 0x7F80;
    case Type::F32: return 0x7F800000;
    default: return 0x7FF0000000000000;
  }
}

template <class Bits>
void scan(const Array& array, Bits mask, Bits pattern, const PositionVisitor& visit) {
  constexpr std::int64_t kBlock = 1024;
  const auto* elements = reinterpret_cast<const Bits*>(array.data());
  const std::int64_t count = array.count();
  for (std::int64_t begin = 0; begin < count; begin += kBlock) {
    const std::int64_t end = std::min(begin + kBlock, count);
    // Nearly every block is clean, and a loop with no exit vectorises.
    Bits found = 0;
    for (std::int64_t position = begin; position < end; ++position) {
      found |= (elements[position] & mask) == pattern ? 1 : 0;
    }
    for (std::int64_t position = begin; found != 0 && position < end; ++position) {
      if ((elements[position] & mask) == pattern) visit(position);
    }
  }
}

/// Visits the elements whose bits under `mask` are those of `pattern`.
void for_each_match(const Array& array, std::uint64_t mask, std::uint64_t pattern,
                    const PositionVisitor& visit) {
  switch (byte_size(array.type())) {
    case 1: scan<std::uint8_t>(array, mask, pattern, visit); break;
    case 2: scan<std::uint16_t>(array, mask, pattern, visit); break;
    case 4: scan<std::uint32_t>(array, mask, pattern, visit); break;
    default: scan<std::uint64_t>(array, mask, pattern, visit);
  }
}

}  // namespace

void fill_with(Poison poison, const Array& array) {
  std::memset(array.data(), byte_of(poison, array.type()), array.bytes());
}

void fill_with(Stale stale, const Array& array) {
  std::memset(array.data(), stale == Stale::Nan ? 0xFF : 0x47, array.bytes());
}

void for_each_holding(Poison poison, const Array& array, const PositionVisitor& visit) {
  if (is_nibble(array.type())) {
    const std::uint8_t pair = byte_of(poison, array.type());
    for (std::int64_t position = 0; position < array.count(); ++position) {
      if (array.integer(position) == wrap_integer(pair >> (4 * (position % 2)), array.type()))
        visit(position);
    }
    return;
  }
  constexpr std::uint64_t kEveryByte = 0x0101010101010101;
  for_each_match(array, ~std::uint64_t{0}, kEveryByte * byte_of(poison, array.type()), visit);
}

std::vector<std::int64_t> some_not_finite(const Array& array) {
  constexpr std::size_t kMost = 64;
  std::vector<std::int64_t> positions;
  if (!is_float(array.type())) return positions;

  // Keeps every `gap`th find, and doubles the gap whenever there are too many.
  std::int64_t finds = 0;
  std::int64_t gap = 1;
  std::int64_t last = -1;
  const std::uint64_t exponent = exponent_bits(array.type());
  for_each_match(array, exponent, exponent, [&](std::int64_t position) {
    last = position;
    if (finds++ % gap == 0) positions.push_back(position);
    if (positions.size() < kMost) return;
    for (std::size_t i = 0; i < kMost / 2; ++i) {
      positions[i] = positions[2 * i];
    }
    positions.resize(kMost / 2);
    gap *= 2;
  });
  if (gap > 1) positions.push_back(last);
  return positions;
}

}  // namespace dojo::check
