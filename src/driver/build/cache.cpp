#include "driver/build/cache.h"

#include "core/target/file.h"
#include "driver/build/cache_limit.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "tune/store/machine.h"

namespace dojo {
namespace {

/// An entry is this line, a line with the hash of its key and body, and the body.
constexpr std::string_view kFormat = "dojo cache 1\n";
static_assert(kFormat.starts_with(kStartOfCacheEntry));

std::string preamble(const std::string& name, std::string_view body) {
  return fmt::format("{}{}\n", kFormat, content_hash(name + content_hash(body)));
}

}  // namespace

std::string target_identity(const Target& target) {
  return encode_record({target.name, to_target_file(target)});
}

Cache::Cache(std::string_view section) {
  if (const auto root = cache_directory()) directory_ = *root / section;
}

std::optional<Record> Cache::load(const Record& key) const {
  if (!directory_) return std::nullopt;
  const std::string name = content_hash(encode_record(key));
  std::string entry;
  try {
    entry = read_file(*directory_ / name);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::size_t start = std::min(preamble(name, "").size(), entry.size());
  const std::string_view body = std::string_view(entry).substr(start);
  if (!entry.starts_with(preamble(name, body))) return std::nullopt;
  note_cache_use(*directory_ / name);
  return RecordReader(body).rest();
}

std::optional<std::filesystem::path> Cache::path_of(const Record& key) const {
  return directory_ ? std::optional(*directory_ / content_hash(encode_record(key))) : std::nullopt;
}

std::optional<std::string> Cache::store(const Record& key, const Record& value) const {
  const std::string body = encode_record(value);
  const std::string entry = preamble(content_hash(encode_record(key)), body) + body;
  return store_by(key, std::ssize(entry),
                  [&](const std::filesystem::path& path) { write_file(path, entry); });
}

std::optional<std::string> Cache::store_by(
    const Record& key, std::int64_t bytes,
    const std::function<void(const std::filesystem::path&)>& write) const {
  if (!directory_) return "nothing was cached: none of DOJO_CACHE, XDG_CACHE_HOME and HOME is set";
  bytes = bytes_in_blocks(bytes);
  try {
    const std::int64_t limit = cache_limit();
    if (limit == 0) return std::nullopt;
    // It would push out all else, and then go itself.
    if (bytes > bytes_after_pruning(limit))
      fail("an entry of {} bytes is too large for $DOJO_CACHE_LIMIT, which is {}", bytes, limit);
    make_directories(*directory_);
    write(*path_of(key));
    note_cache_growth(directory_->parent_path(), bytes, limit);
  } catch (const Error& error) {
    return fmt::format("nothing was cached: {}", error.what());
  }
  return std::nullopt;
}

}  // namespace dojo
