// Keeps the cache within its limit. Only the entries of Cache count, and only they are removed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace dojo {

/// Every entry starts so, whatever the version of its format.
inline constexpr std::string_view kStartOfCacheEntry = "dojo cache ";
/// But the entries of this section are weights files.
inline constexpr std::string_view kWeightsSection = "weights";
inline constexpr std::int64_t kUsualCacheLimit = 5'000'000'000;

/// In bytes, from $DOJO_CACHE_LIMIT. Fails if that is not an amount.
std::int64_t cache_limit();
/// What a file of that size takes on a disk.
std::int64_t bytes_in_blocks(std::int64_t bytes);
/// What the cache is pruned to when it passes its limit, so that the next entries need no pruning.
std::int64_t bytes_after_pruning(std::int64_t limit);

struct CacheUsage {
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
};

struct CacheSurvey {
  std::map<std::string, CacheUsage> sections;
  /// Of all the sections.
  CacheUsage held;
  CacheUsage removed;
};

CacheSurvey survey_cache(const std::filesystem::path& root);
/// Removes the least recently used entries, until at most `bytes` are left.
CacheSurvey prune_cache(const std::filesystem::path& root, std::int64_t bytes);

void note_cache_use(const std::filesystem::path& entry);
/// Counts a new entry, and prunes if the cache is then over the limit. Most calls list no
/// directory.
void note_cache_growth(const std::filesystem::path& root, std::int64_t bytes, std::int64_t limit);

}  // namespace dojo
