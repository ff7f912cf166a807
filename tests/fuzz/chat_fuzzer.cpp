// Any bytes must either be refused with an Error or render, and data must keep its mark.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "apps/chat/template.h"
#include "dojo/error.h"
#include "support/json.h"

namespace dojo::chat {
namespace {

/// U+2603 is only in the data, unless the template has it, or an escape that could make it.
bool could_write_snowman(std::string_view source) {
  return source.find("\u2603") != source.npos || source.find("2603") != source.npos;
}

void try_template(std::string_view source) {
  static const Json data = Json::parse(R"({
    "messages": [{"role": "system", "content": " a\u2603\n"}, {"role": "user", "content": "\u2603"},
                 {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}],
    "s": " \u2603a, B\n'c' ", "t": "\u00df\u03a3", "n": 3, "f": -2.5, "l": ["b\u2603", "A", ""],
    "d": {"k": "\u2603", "\u2603": null}, "m": [{"role": "user", "k": 2}, {"role": "tool", "k": 1}]})");
  static const Json settings = Json::parse(R"({"bos_token": "<s>", "eos_token": "</s>"})");
  try {
    for (const Span& span : Template::parse(source, "fuzz").render(data, settings)) {
      const bool has_snowman = span.text.find("\u2603") != std::string::npos;
      if (has_snowman && !span.is_from_data && !could_write_snowman(source)) std::abort();
    }
  } catch (const Error&) {
    return;
  }
}

}  // namespace
}  // namespace dojo::chat

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dojo::chat::try_template({reinterpret_cast<const char*>(data), size});
  return 0;
}
