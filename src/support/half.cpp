#include "support/half.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace dojo {
namespace {

constexpr int kF16FractionBits = 10;
constexpr int kBF16FractionBits = 7;
constexpr unsigned kSignBit = 0x8000;

/// Encodes as a sign, 15 - fraction_bits of exponent, and the fraction.
std::uint16_t encode(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const unsigned infinity = static_cast<unsigned>((2 * bias) + 1) << fraction_bits;
  const unsigned sign = std::signbit(value) ? kSignBit : 0;
  if (std::isnan(value)) return sign | infinity | (1U << (fraction_bits - 1));

  const int exponent = std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias) return sign | infinity;
  const double significand = std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
  // The significand's leading one, and any carry out of it, add to the exponent field.
  const unsigned field = static_cast<unsigned>(exponent + bias - 1) << fraction_bits;
  return sign | (field + static_cast<unsigned>(significand));
}

}  // namespace

float from_f16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & ~kSignBit;
  // In an f32's fields the bits stand for a value that is too small by the difference of biases.
  float value = std::bit_cast<float>(magnitude << 13U) * 0x1p112F;
  if (magnitude == 0x7C00) value = std::numeric_limits<float>::infinity();
  if (magnitude > 0x7C00) value = std::numeric_limits<float>::quiet_NaN();
  return (bits & kSignBit) != 0 ? -value : value;
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

std::uint16_t to_f16(double value) { return encode(value, kF16FractionBits); }
std::uint16_t to_bf16(double value) { return encode(value, kBF16FractionBits); }

double round_to_type(double value, Type type) {
  switch (type) {
    case Type::F16: return from_f16(to_f16(value));
    case Type::BF16: return from_bf16(to_bf16(value));
    case Type::F32: return static_cast<float>(value);
    default: return value;
  }
}

}  // namespace dojo
