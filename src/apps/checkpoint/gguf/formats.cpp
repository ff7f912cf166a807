#include "apps/checkpoint/gguf/formats.h"

#include <array>
#include <cstring>

#include "support/error.h"
#include "support/half.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {

/// One block's value = scale * code + offset.
struct Block {
  std::array<std::int8_t, 256> codes{};
  std::array<float, 16> scales{};
  std::array<float, 16> offsets{};
};

namespace {

float half_at(const std::uint8_t* bytes) { return from_f16(bytes[0] | (bytes[1] << 8U)); }

/// The low halves of `count` bytes are the first codes, and the high halves the next.
void split_nibbles(const std::uint8_t* bytes, int count, int bias, std::int8_t* codes) {
  for (int at = 0; at < count; ++at) {
    codes[at] = static_cast<std::int8_t>((bytes[at] & 15) - bias);
    codes[count + at] = static_cast<std::int8_t>((bytes[at] >> 4) - bias);
  }
}

/// 32 fifth bits, then 16 bytes of nibbles.
void read_five_bits(const std::uint8_t* bytes, int bias, Block& block) {
  split_nibbles(bytes + 4, 16, bias, block.codes.data());
  for (int at = 0; at < 32; ++at) {
    block.codes[at] += ((bytes[at / 8] >> (at % 8)) & 1) << 4;
  }
}

void decode_q8_0(const std::uint8_t* bytes, Block& block) {
  block.scales[0] = half_at(bytes);
  std::memcpy(block.codes.data(), bytes + 2, 32);
}

void decode_q4_0(const std::uint8_t* bytes, Block& block) {
  block.scales[0] = half_at(bytes);
  split_nibbles(bytes + 2, 16, 8, block.codes.data());
}

/// The file's codes are 0 to 15, so making them signed moves 8 scales into the offset.
void decode_q4_1(const std::uint8_t* bytes, Block& block) {
  block.scales[0] = half_at(bytes);
  block.offsets[0] = half_at(bytes + 2) + (8 * block.scales[0]);
  split_nibbles(bytes + 4, 16, 8, block.codes.data());
}

void decode_q5_0(const std::uint8_t* bytes, Block& block) {
  block.scales[0] = half_at(bytes);
  read_five_bits(bytes + 2, 16, block);
}

void decode_q5_1(const std::uint8_t* bytes, Block& block) {
  block.scales[0] = half_at(bytes);
  block.offsets[0] = half_at(bytes + 2);
  read_five_bits(bytes + 4, 0, block);
}

/// Q4_K and Q5_K start with two f16 units, and 8 scales and 8 minima of 6 bits in those units. The
/// last four of each keep their top 2 bits above the first four.
void read_k_block(const std::uint8_t* bytes, const std::uint8_t* nibbles, int bias, Block& block) {
  const float scale_unit = half_at(bytes);
  const float minimum_unit = half_at(bytes + 2);
  const auto set_group = [&](int group, int scale, int minimum) {
    block.scales[group] = scale_unit * static_cast<float>(scale);
    block.offsets[group] = (static_cast<float>(bias) * block.scales[group]) -
                           (minimum_unit * static_cast<float>(minimum));
  };
  for (int at = 0; at < 4; ++at) {
    const int scale = bytes[4 + at];
    const int minimum = bytes[8 + at];
    const int shared = bytes[12 + at];
    set_group(at, scale & 63, minimum & 63);
    set_group(4 + at, (shared & 15) | (scale >> 6 << 4), (shared >> 4) | (minimum >> 6 << 4));
    split_nibbles(nibbles + (32 * at), 32, bias, block.codes.data() + (64 * at));
  }
}

void decode_q4_k(const std::uint8_t* bytes, Block& block) {
  read_k_block(bytes, bytes + 16, 8, block);
}

void decode_q5_k(const std::uint8_t* bytes, Block& block) {
  read_k_block(bytes, bytes + 48, 0, block);
  const std::uint8_t* const fifth_bits = bytes + 16;
  for (int at = 0; at < 256; ++at) {
    block.codes[at] += ((fifth_bits[at % 32] >> (at / 32)) & 1) << 4;
  }
}

/// 128 bytes of nibbles, 64 of top bits, 16 signed scales and their f16 unit.
void decode_q6_k(const std::uint8_t* bytes, Block& block) {
  for (int half = 0; half < 2; ++half) {
    std::int8_t* const codes = block.codes.data() + (128 * half);
    const std::uint8_t* const top_bits = bytes + 128 + (32 * half);
    split_nibbles(bytes + (64 * half), 64, 32, codes);
    for (int at = 0; at < 128; ++at) {
      codes[at] += ((top_bits[at % 32] >> (2 * (at / 32))) & 3) << 4;
    }
  }
  const float unit = half_at(bytes + 208);
  for (int group = 0; group < 16; ++group) {
    block.scales[group] = unit * static_cast<float>(static_cast<std::int8_t>(bytes[192 + group]));
  }
}

constexpr std::array<Format, 11> kFormats = {{
    {0, "f32", Type::F32, 4},
    {1, "f16", Type::F16, 2},
    {30, "bf16", Type::BF16, 2},
    {8, "Q8_0", Type::I8, 34, 32, 32, Type::F16, false, decode_q8_0},
    {2, "Q4_0", Type::I4, 18, 32, 32, Type::F16, false, decode_q4_0},
    {3, "Q4_1", Type::I4, 20, 32, 32, Type::F32, true, decode_q4_1},
    {6, "Q5_0", Type::I8, 22, 32, 32, Type::F16, false, decode_q5_0},
    {7, "Q5_1", Type::I8, 24, 32, 32, Type::F16, true, decode_q5_1},
    {12, "Q4_K", Type::I4, 144, 256, 32, Type::F32, true, decode_q4_k},
    {13, "Q5_K", Type::I8, 176, 256, 32, Type::F32, true, decode_q5_k},
    {14, "Q6_K", Type::I8, 210, 256, 16, Type::F32, false, decode_q6_k},
}};

std::string name_of_unsupported(std::uint32_t number) {
  const std::map<std::uint32_t, std::string> names = {
      {9, "Q8_1"},    {10, "Q2_K"},    {11, "Q3_K"},  {15, "Q8_K"},   {16, "IQ2_XXS"},
      {17, "IQ2_XS"}, {18, "IQ3_XXS"}, {19, "IQ1_S"}, {20, "IQ4_NL"}, {21, "IQ3_S"},
      {22, "IQ2_S"},  {23, "IQ4_XS"},  {24, "I8"},    {25, "I16"},    {26, "I32"},
      {27, "I64"},    {28, "F64"},     {29, "IQ1_M"}, {34, "TQ1_0"},  {35, "TQ2_0"},
      {39, "MXFP4"},  {40, "NVFP4"},   {41, "Q1_0"},
  };
  return names.contains(number) ? names.at(number) : fmt::format("number {}", number);
}

void store_codes(const Block& block, std::int64_t first, std::int64_t count, const Array& codes) {
  if (codes.type() == Type::I8) {
    std::memcpy(codes.data() + first, block.codes.data(), count);
    return;
  }
  std::byte* const pairs = codes.data() + (first / 2);
  for (std::int64_t at = 0; at < count / 2; ++at) {
    const int low = block.codes[2 * at] & 15;
    const int high = block.codes[(2 * at) + 1] & 15;
    pairs[at] = static_cast<std::byte>(low | (high << 4));
  }
}

}  // namespace

const Format& format_numbered(std::uint32_t number) {
  for (const Format& format : kFormats) {
    if (format.number == number) return format;
  }
  std::vector<std::string> names;
  for (const Format& format : kFormats) {
    names.emplace_back(format.name);
  }
  fail("the type {} is not supported; Dojo reads {}", name_of_unsupported(number), listed(names));
}

GroupedMatrix unpack(const Format& format, const Array& bytes,
                     const std::vector<std::int64_t>& shape) {
  const std::vector<std::int64_t> groups_shape = {shape[0], shape[1] / format.group};
  GroupedMatrix matrix{Array(format.type, shape), Array(format.scale_type, groups_shape)};
  if (format.has_offsets) matrix.offsets = Array(format.scale_type, groups_shape);

  const auto* const data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const std::int64_t blocks = bytes.count() / format.block_bytes;
  const std::int64_t groups = format.block_elements / format.group;
  Block block;
  for (std::int64_t at = 0; at < blocks; ++at) {
    format.decode(data + (at * format.block_bytes), block);
    store_codes(block, at * format.block_elements, format.block_elements, matrix.codes);
    for (std::int64_t group = 0; group < groups; ++group) {
      matrix.scales.set_real((at * groups) + group, block.scales[group]);
      if (matrix.offsets) matrix.offsets->set_real((at * groups) + group, block.offsets[group]);
    }
  }
  return matrix;
}

}  // namespace dojo::checkpoint::gguf
