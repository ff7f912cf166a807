#include "backend/emit/weights_file.h"

#include <bit>
#include <cstring>

#include "support/mapping.h"

namespace dojo {
namespace {

constexpr std::uint64_t kWeightsFormat = 1;

using Lanes = std::array<std::uint64_t, 4>;

/// c/weights_mapping.c repeats this. Each lane takes every fourth word, so that they overlap in
/// time.
Lanes checksum_of(const Array& bytes) {
  Lanes lanes{};
  for_each_piece(bytes, [&](std::string_view piece) {
    Lanes sums = lanes;
    for (; piece.size() >= sizeof sums; piece.remove_prefix(sizeof sums)) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < sums.size(); ++lane) {
        std::uint64_t word = 0;
        std::memcpy(&word, piece.data() + (lane * sizeof word), sizeof word);
        sums[lane] = std::rotl((sums[lane] ^ word) * 0x9E3779B97F4A7C15U, 29) + 1;
      }
    }
    lanes = sums;
  });
  return lanes;
}

std::string bytes_of_words(const Lanes& words) {
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

}  // namespace

std::array<std::uint64_t, 4> weights_preamble(const WeightsLayout& layout) {
  std::uint64_t mark = 0;
  std::memcpy(&mark, kWeightsMark.data(), sizeof mark);
  return {mark, kWeightsFormat, static_cast<std::uint64_t>(layout.bytes), layout.hash};
}

std::string weights_header(const WeightsLayout& layout, const Array& file) {
  const Array arrays =
      file.part(kWeightsHeaderBytes, Type::U8, {file.count() - kWeightsHeaderBytes});
  return bytes_of_words(weights_preamble(layout)) + bytes_of_words(checksum_of(arrays));
}

std::optional<std::string> objection_to_weights(const WeightsLayout& layout, const Array& file) {
  const std::string_view bytes = file.view();
  if (!bytes.starts_with(kWeightsMark)) return "it is not a weights file of Dojo's";
  if (file.count() < kWeightsHeaderBytes) return "it is truncated or damaged";
  if (!bytes.starts_with(bytes_of_words(weights_preamble(layout))))
    return "it belongs to another build, whose layout differs";
  if (file.count() != layout.bytes || !bytes.starts_with(weights_header(layout, file)))
    return "it is truncated or damaged";
  return std::nullopt;
}

}  // namespace dojo
