#pragma once

#include <gmock/gmock.h>

#include "apps/sampling/constraint.h"
#include "support/error.h"

namespace dojo::sampling {

inline constexpr Token kEndToken = 256;
inline constexpr Token kSpecialToken = 257;

/// Each byte is the token of that number.
inline std::vector<std::string> tokens_of_bytes() {
  std::vector<std::string> tokens(kSpecialToken + 1);
  for (Token byte = 0; byte < kEndToken; ++byte) {
    tokens[byte] = static_cast<char>(byte);
  }
  return tokens;
}

inline Constraint constraint_after(std::string_view schema, std::string_view text,
                                   const std::vector<std::string>& tokens = tokens_of_bytes()) {
  Constraint constraint(Schema::parse(schema, "schema.json"),
                        std::make_shared<Vocabulary>(tokens, std::vector{kEndToken}));
  for (const unsigned char byte : text) {
    constraint.advance(byte);
  }
  return constraint;
}

inline auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace dojo::sampling
