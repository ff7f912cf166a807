// What the fuzzers of checkpoints share.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "apps/checkpoint/contents.h"
#include "apps/checkpoint/grouped.h"
#include "support/hash.h"

namespace dojo::checkpoint {

/// In memory of exactly that size, so that the sanitiser sees any read past the end.
inline Array exact_copy(std::string_view bytes) {
  const std::shared_ptr<std::byte> storage(new std::byte[bytes.size()],
                                           std::default_delete<std::byte[]>());
  bytes.copy(reinterpret_cast<char*>(storage.get()), bytes.size());
  return {Type::U8, {std::ssize(bytes)}, storage};
}

inline void load_every_tensor(const Contents& contents) {
  for (const auto& [name, loader] : contents.loaders) {
    const auto* const grouped = std::get_if<GroupedLoader>(&loader);
    const Array values = grouped ? dequantised((*grouped)()) : std::get<ValuesLoader>(loader)();
    if (values.shape() != contents.tensors.at(name).shape) std::abort();
    content_hash(values.view());
  }
}

}  // namespace dojo::checkpoint
