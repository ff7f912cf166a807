// Any bytes must either be refused with an Error or give a schema that has no dead end, and whose
// finished texts are JSON.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <random>

#include "apps/sampling/constraint.h"
#include "support/error.h"
#include "support/json.h"

namespace dojo::sampling {
namespace {

constexpr Token kEnd = 256;
constexpr int kLongestText = 60;

std::shared_ptr<const Vocabulary> vocabulary_of_bytes() {
  std::vector<std::string> tokens(kEnd + 1);
  for (Token byte = 0; byte < kEnd; ++byte) {
    tokens[byte] = static_cast<char>(byte);
  }
  return std::make_shared<Vocabulary>(tokens, std::vector{kEnd});
}

void demand(bool holds, const char* fault, const std::string& text) {
  if (holds) return;
  std::fprintf(stderr, "%s: %s\n", fault, text.c_str());
  std::abort();
}

void write_at_random(const Schema& schema, std::mt19937 random) {
  static const std::shared_ptr<const Vocabulary> vocabulary = vocabulary_of_bytes();
  Constraint constraint(schema, vocabulary);
  std::string text;
  while (text.size() < kLongestText && !constraint.is_finished()) {
    auto byte = static_cast<Token>(random() % 8 == 0 ? '"' : random() % kEnd);
    for (int tries = 1; !constraint.allows(byte); ++tries) {
      demand(tries < kEnd, "a dead end", text);
      byte = (byte + 1) % kEnd;
    }
    constraint.advance(byte);
    text += static_cast<char>(byte);
    demand(!constraint.is_complete() || Json::accept(text), "not JSON", text);
  }
}

}  // namespace
}  // namespace dojo::sampling

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<dojo::sampling::Schema> schema;
  try {
    schema = dojo::sampling::Schema::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  } catch (const dojo::Error&) {
    return 0;
  }
  dojo::sampling::write_at_random(*schema, std::mt19937(size));
  return 0;
}
