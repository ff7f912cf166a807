// An input is a folder's JSON, a zero byte, and its weights. It must be read, or refused with an
// Error.
#include "apps/checkpoint/chat.h"
#include "apps/checkpoint/document.h"
#include "apps/checkpoint/folder/compressed.h"
#include "apps/checkpoint/folder/safetensors.h"
#include "checkpoints.h"
#include "support/error.h"

namespace dojo::checkpoint {
namespace {

void read_parts(std::string_view json, std::string_view weights) {
  const std::set<Scheme> schemes = read_schemes(parse_object(json));
  StoredTensors stored;
  for (const auto& [name, array] : parse_safetensors(exact_copy(weights)).tensors) {
    content_hash(array.view());
    stored[name].array = array;
  }
  Contents contents;
  take_quantised(schemes, stored, contents);
  load_every_tensor(contents);
  contents.config = json;
  contents.side_file = [&](const std::string& name) {
    return name.ends_with(".json") ? std::optional(contents.config) : std::nullopt;
  };
  read_chat_settings(contents);
}

}  // namespace
}  // namespace dojo::checkpoint

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::size_t zero = bytes.find('\0');
  try {
    dojo::checkpoint::read_parts(bytes.substr(0, zero), bytes.substr(zero + 1));
  } catch (const dojo::Error&) {
    return 0;
  }
  return 0;
}
