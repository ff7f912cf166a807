#include "driver/build/cache_limit.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <sstream>
#include <vector>

#include "backend/emit/weights_file.h"
#include "driver/build/gradient.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/process.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

/// A running count of the cache's bytes, to which processes only append, so that it needs no lock.
/// A race or a deleted entry makes it too high, which costs only an early survey.
class UsageLog {
 public:
  explicit UsageLog(const fs::path& root) : file_(root / ".dojo-usage") {}

  void note_entry(std::int64_t bytes) const { append('+', bytes); }
  /// Comes before a survey, so that what is stored during it is not lost.
  void restart() const { ::unlink(file_.c_str()); }
  void note_survey(std::int64_t bytes) const { append('=', bytes); }

  /// Nothing if it must be found by a survey. A long log is not trusted, as NFS may lose a line.
  std::optional<std::int64_t> total() const {
    constexpr std::size_t kLongestLog = 8192;
    std::istringstream lines;
    try {
      lines.str(read_file(file_, kLongestLog));
    } catch (const Error&) {
      return std::nullopt;
    }
    std::int64_t sum = 0;
    bool has_survey = false;
    for (char kind = 0; lines >> kind;) {
      std::int64_t bytes = 0;
      if (!(lines >> bytes) || bytes < 0 || __builtin_add_overflow(sum, bytes, &sum))
        return std::nullopt;
      has_survey = has_survey || kind == '=';
    }
    return has_survey ? std::optional(sum) : std::nullopt;
  }

 private:
  void append(char kind, std::int64_t bytes) const {
    const std::string line = fmt::format("{} {}\n", kind, bytes);
    const Descriptor log(
        ::open(file_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (::write(log.number(), line.data(), line.size()) != std::ssize(line)) restart();
  }

  fs::path file_;
};

struct CacheEntry {
  fs::path path;
  std::int64_t bytes = 0;
  fs::file_time_type last_use;
};

/// None, if it cannot be listed.
std::vector<fs::path> children_of(const fs::path& directory) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator child(directory, error), end; !error && child != end;
       child.increment(error)) {
    children.push_back(child->path());
  }
  return children;
}

/// The user may have pointed $DOJO_CACHE at a directory that holds other things too.
std::optional<CacheEntry> entry_at(const fs::path& path) {
  static const std::size_t kNameLength = content_hash("").size();
  const std::string name = path.filename();
  const bool is_hash =
      name.size() == kNameLength && name.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool is_staged = name.starts_with(".dojo-") && name.ends_with(".tmp");
  if (!is_hash && !is_staged) return std::nullopt;
  try {
    if (!fs::is_regular_file(fs::symlink_status(path))) return std::nullopt;
    const auto bytes = static_cast<std::int64_t>(fs::file_size(path));
    const CacheEntry entry{path, bytes_in_blocks(bytes), fs::last_write_time(path)};
    // What is still staged after so long was left by a killed process.
    const bool is_being_written =
        is_staged && fs::file_time_type::clock::now() - entry.last_use < std::chrono::hours(24);
    const bool is_weights =
        path.parent_path().filename() == kWeightsSection && !holds_other_than(path, kWeightsMark);
    if (bytes == 0 || is_being_written ||
        (!is_weights && holds_other_than(path, kStartOfCacheEntry)))
      return std::nullopt;
    return entry;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Another process has just removed it.
  }
}

std::vector<CacheEntry> entries_under(const fs::path& root) {
  std::vector<CacheEntry> entries;
  for (const fs::path& section : children_of(root)) {
    for (const fs::path& path : children_of(section)) {
      if (std::optional<CacheEntry> entry = entry_at(path)) entries.push_back(std::move(*entry));
    }
  }
  return entries;
}

void count_entry(const CacheEntry& entry, CacheUsage& usage) {
  ++usage.entries;
  usage.bytes += entry.bytes;
}

/// If the entries take over `limit` bytes, it removes some until they take at most `goal`.
CacheSurvey trim_entries(std::vector<CacheEntry> entries, std::int64_t limit, std::int64_t goal) {
  std::int64_t left = 0;
  for (const CacheEntry& entry : entries) {
    left += entry.bytes;
  }
  if (left <= limit) goal = left;
  std::ranges::sort(entries, {}, &CacheEntry::last_use);
  CacheSurvey survey;
  for (const CacheEntry& entry : entries) {
    if (left > goal && (::unlink(entry.path.c_str()) == 0 || errno == ENOENT)) {
      left -= entry.bytes;
      count_entry(entry, survey.removed);
    } else {
      count_entry(entry, survey.held);
      count_entry(entry, survey.sections[entry.path.parent_path().filename()]);
    }
  }
  return survey;
}

CacheSurvey trim_cache(const fs::path& root, std::int64_t limit, std::int64_t goal) {
  const UsageLog log(root);
  log.restart();
  CacheSurvey survey = trim_entries(entries_under(root), limit, goal);
  log.note_survey(survey.held.bytes);
  return survey;
}

}  // namespace

std::int64_t cache_limit() {
  const std::optional<std::string> text = environment_variable("DOJO_CACHE_LIMIT");
  try {
    return text ? parse_bytes(*text) : kUsualCacheLimit;
  } catch (const Error& error) {
    fail("$DOJO_CACHE_LIMIT: {}", error.what());
  }
}

std::int64_t bytes_in_blocks(std::int64_t bytes) {
  constexpr std::int64_t kBlock = 4096;
  return (bytes + kBlock - 1) / kBlock * kBlock;
}

std::int64_t bytes_after_pruning(std::int64_t limit) { return limit - (limit / 10); }

CacheSurvey survey_cache(const fs::path& root) {
  return trim_entries(entries_under(root), INT64_MAX, INT64_MAX);
}

CacheSurvey prune_cache(const fs::path& root, std::int64_t bytes) {
  return trim_cache(root, bytes, bytes);
}

/// Many file systems keep no time of access, so the time of change stands for it.
void note_cache_use(const fs::path& entry) { ::utimensat(AT_FDCWD, entry.c_str(), nullptr, 0); }

void note_cache_growth(const fs::path& root, std::int64_t bytes, std::int64_t limit) {
  const UsageLog log(root);
  log.note_entry(bytes);
  const std::optional<std::int64_t> total = log.total();
  if (!total || *total > limit) trim_cache(root, limit, bytes_after_pruning(limit));
}

}  // namespace dojo
