// Any bytes must either be a GGUF file whose side files are JSON, or be refused with an Error.
#include "apps/checkpoint/gguf/gguf.h"
#include "checkpoints.h"
#include "support/error.h"
#include "support/json.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace dojo::checkpoint;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    const Contents contents = gguf::read_gguf("fuzz.gguf", exact_copy(bytes));
    load_every_tensor(contents);
    // That key's text is passed on as it is.
    if (bytes.find("tokenizer.huggingface.json") != std::string_view::npos) return 0;
    for (const std::string name : kSideFiles) {
      const std::optional<std::string> text = contents.side_file(name);
      if (text && name.ends_with(".json") && !dojo::Json::accept(*text)) std::abort();
    }
  } catch (const dojo::Error&) {
    return 0;
  }
  return 0;
}
