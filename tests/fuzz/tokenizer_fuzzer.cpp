// The first line is text, and the rest a tokenizer.json. Each must work or be refused with an
// Error.
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "apps/tokenizer/tokenizer.h"
#include "support/error.h"

namespace dojo::tokenizer {
namespace {

void decode_both_ways(const Tokenizer& tokenizer, const std::vector<Token>& ids) {
  StreamDecoder decoder(tokenizer, {});
  std::string streamed;
  for (const Token id : ids) {
    streamed += decoder.add(id);
  }
  streamed += decoder.finish();
  const std::string whole = tokenizer.decode(ids, /*skips_special=*/true);
  if (streamed != whole && whole.find("\uFFFD") == std::string::npos) std::abort();
}

void load_and_use(std::string_view input) {
  const std::string text(input.substr(0, input.find('\n')));
  const Tokenizer tokenizer = Tokenizer::from_json(input.substr(text.size()), "fuzz.json");
  std::vector<Token> ids(40);
  std::iota(ids.begin(), ids.end(), -1);
  decode_both_ways(tokenizer, ids);
  decode_both_ways(tokenizer, tokenizer.with_special_tokens(tokenizer.encode(text)));
  const std::size_t half = text.size() / 2;
  tokenizer.encode({Piece{text.substr(0, half)}, Piece{text.substr(half), false}});
}

}  // namespace
}  // namespace dojo::tokenizer

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    dojo::tokenizer::load_and_use({reinterpret_cast<const char*>(data), size});
  } catch (const dojo::Error&) {
    return 0;
  }
  return 0;
}
