#include "apps/checkpoint/hub/cache.h"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/hub/environment.h"
#include "apps/checkpoint/hub/name.h"
#include "apps/checkpoint/input.h"
#include "support/files.h"
#include "support/interruption.h"

namespace dojo::checkpoint::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "models--";
/// Tells backup programs to pass over the folder.
constexpr std::string_view kCacheTag = "Signature: 8a477f597d28d172789f06886806bc55\n";

std::string replace_first(std::string text, std::string_view from, std::string_view to) {
  const std::size_t place = text.find(from);
  return place == std::string::npos ? text : text.replace(place, from.size(), to);
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

void write_with_folders(const fs::path& path, std::string_view content) {
  make_directories(path.parent_path());
  write_file(path, content);
}

}  // namespace

Cache::Cache(const std::string& repository)
    : root_(cache_folder()),
      folder_(root_ / (std::string(kFolderPrefix) + replace_first(repository, "/", "--"))) {}

std::vector<std::string> Cache::repositories() const {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kFolderPrefix) && entry.path() != folder_) {
      names.push_back(replace_first(name.substr(kFolderPrefix.size()), "--", "/"));
    }
  }
  return names;
}

std::optional<std::string> Cache::commit_of(const std::string& revision) const {
  if (is_commit(revision)) return revision;
  const fs::path path = folder_ / "refs" / revision;
  if (!is_file(path)) return std::nullopt;
  std::string commit = read_file(path, 1024);
  commit.erase(commit.find_last_not_of("\r\n ") + 1);
  if (!is_commit(commit)) return std::nullopt;
  return commit;
}

fs::path Cache::snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

bool Cache::has(const std::string& commit, const std::string& file) const {
  return is_file(snapshot(commit) / file);
}

bool Cache::lacks(const std::string& commit, const std::string& file) const {
  return is_file(folder_ / ".no_exist" / commit / file) || is_left_out_of_tree(commit, file);
}

bool Cache::is_left_out_of_tree(const std::string& commit, const std::string& file) const {
  const fs::path path = folder_ / "trees" / (commit + ".json");
  if (!is_file(path)) return false;
  try {
    const Json tree = read_object(path);
    const JsonField root(tree, "");
    return root["format_version"].whole_number(0) == 1 && !root["files"].has(file);
  } catch (const Error&) {
    // The listing only saves a request.
    return false;
  }
}

void Cache::record_commit(const std::string& revision, const std::string& commit) const {
  if (commit_of(revision) != commit) write_with_folders(folder_ / "refs" / revision, commit);
}

void Cache::record_lack(const std::string& commit, const std::string& file) const {
  write_with_folders(folder_ / ".no_exist" / commit / file, "");
}

Descriptor Cache::lock_blob(const std::string& etag) const {
  const fs::path path = root_ / ".locks" / folder_.filename() / (etag + ".lock");
  make_directories(path.parent_path());
  make_directories(folder_ / "blobs");
  if (!is_file(root_ / "CACHEDIR.TAG")) write_file(root_ / "CACHEDIR.TAG", kCacheTag);
  Descriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0664));
  if (!lock.is_open())
    fail("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  // Any other failure is of a file system that has no locks.
  while (::flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return lock;
}

void Cache::link(const std::string& commit, const std::string& file,
                 const std::string& etag) const {
  const fs::path place = snapshot(commit) / file;
  make_directories(place.parent_path());
  std::error_code error;
  // A link whose blob has been deleted.
  if (!is_file(place)) fs::remove(place, error);
  fs::create_symlink(blob(etag).lexically_relative(place.parent_path()), place, error);
  // Where there are no links, huggingface_hub too keeps the file itself in the snapshot.
  if (!is_file(place)) fs::rename(blob(etag), place, error);
  if (!is_file(place)) fail("cannot write {}: {}", place.string(), error.message());
}

}  // namespace dojo::checkpoint::hub
