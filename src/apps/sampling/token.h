#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace dojo::sampling {

using Token = std::int32_t;

/// A set of tokens: token t is bit t % 32 of word t / 32.
using TokenMask = std::vector<std::uint32_t>;
inline constexpr std::size_t kTokensInWord = 32;

inline void add_to_mask(TokenMask& mask, Token token) {
  mask[token / kTokensInWord] |= 1U << (token % kTokensInWord);
}

inline void remove_from_mask(TokenMask& mask, Token token) {
  mask[token / kTokensInWord] &= ~(1U << (token % kTokensInWord));
}

}  // namespace dojo::sampling
