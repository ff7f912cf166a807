#include "driver/build/cache.h"

#include <charconv>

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

/// Each field is its length, a newline and its bytes.
std::string encode(const Record& record) {
  std::string body;
  for (const std::string& field : record) {
    body += fmt::format("{}\n{}", field.size(), field);
  }
  return body;
}

std::optional<Record> decode(std::string_view body) {
  Record record;
  while (!body.empty()) {
    std::size_t length = 0;
    const auto [end, error] = std::from_chars(body.data(), body.data() + body.size(), length);
    body.remove_prefix(static_cast<std::size_t>(end - body.data()));
    if (error != std::errc() || length >= body.size()) return std::nullopt;
    record.emplace_back(body.substr(1, length));
    body.remove_prefix(1 + length);
  }
  return record;
}

std::string preamble(const std::string& name, std::string_view body) {
  return fmt::format("{}{}\n", kFormat, content_hash(name + content_hash(body)));
}

}  // namespace

std::string target_identity(const Target& target) {
  return encode({target.name, to_target_file(target)});
}

Cache::Cache(std::string_view section) {
  if (const auto root = cache_directory()) directory_ = *root / section;
}

std::optional<Record> Cache::load(const Record& key) const {
  if (!directory_) return std::nullopt;
  const std::string name = content_hash(encode(key));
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
  return decode(body);
}

std::optional<std::string> Cache::store(const Record& key, const Record& value) const {
  if (!directory_) return "nothing was cached: none of DOJO_CACHE, XDG_CACHE_HOME and HOME is set";
  const std::string name = content_hash(encode(key));
  const std::string body = encode(value);
  const std::string entry = preamble(name, body) + body;
  const std::int64_t bytes = bytes_in_blocks(std::ssize(entry));
  try {
    const std::int64_t limit = cache_limit();
    if (limit == 0) return std::nullopt;
    // It would push out all else, and then go itself.
    if (bytes > bytes_after_pruning(limit))
      fail("an entry of {} bytes is too large for $DOJO_CACHE_LIMIT, which is {}", bytes, limit);
    make_directories(*directory_);
    write_file(*directory_ / name, entry);
    note_cache_growth(directory_->parent_path(), bytes, limit);
  } catch (const Error& error) {
    return fmt::format("nothing was cached: {}", error.what());
  }
  return std::nullopt;
}

}  // namespace dojo
