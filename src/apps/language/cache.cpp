#include "apps/language/cache.h"

#include "support/mapping.h"

namespace dojo::language {

Cache::Cache(const Architecture& architecture, Type type, std::int64_t slots, std::int64_t length) {
  const std::int64_t pages = pages_for(length);
  const std::int64_t heads = architecture.cache_heads();
  const std::int64_t runs = architecture.sizes.at("RUNS");
  const std::vector<std::int64_t> keys{slots, heads, pages, architecture.head_size, kCachePanel};
  const std::vector<std::int64_t> values{slots, heads, runs, pages * kCachePanel, kCachePanel};
  for (const std::vector<std::int64_t>& shape : {keys, values}) {
    for (std::int64_t layer = 0; layer < architecture.layers(); ++layer) {
      const Array& array = arrays_.emplace_back(reserve_zeros(type, shape));
      tensors_.emplace_back(type, array.data(), shape);
      bytes_per_token_ += static_cast<std::int64_t>(array.bytes()) / (slots * pages * kCachePanel);
    }
  }
}

}  // namespace dojo::language
