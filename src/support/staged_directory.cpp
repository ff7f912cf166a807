#include "support/staged_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "support/error.h"
#include "support/files.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

fs::path resolved_directory(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail("cannot write to {}: {}", path.string(), error.message());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

[[noreturn]] void fail_to_replace(const fs::path& path, int code) {
  fail("cannot replace {}: {}{}", path.string(), std::generic_category().message(code),
       code == EBUSY || code == EXDEV ? "; if it is a mount point, name a folder inside it" : "");
}

void copy_permissions(const fs::path& from, const fs::path& to) {
  std::error_code has_none;
  if (fs::is_directory(from, has_none))
    fs::permissions(to, fs::status(from).permissions(), has_none);
}

void flush_to_disk(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.is_open() && ::fsync(file.number()) != 0 && errno != EINVAL) {
    fail("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  }
}

}  // namespace

void StagedDirectory::check_destination(const fs::path& destination) {
  const fs::path resolved = resolved_directory(destination);
  std::error_code absent;
  if (fs::exists(resolved, absent) && !fs::is_directory(resolved, absent)) {
    fail("cannot write to {}: it is not a folder", destination.string());
  }
  const fs::path here = fs::current_path(absent);
  if (std::ranges::mismatch(resolved, here).in1 == resolved.end()) {
    fail("cannot replace {} from inside it; name another folder", resolved.string());
  }
}

StagedDirectory::StagedDirectory(const fs::path& destination)
    : destination_(resolved_directory(destination)) {
  check_destination(destination);
  const fs::path parent = destination_.parent_path();
  staged_ = parent / fmt::format(".{}.dojo-new", destination_.filename().string());
  retired_ = parent / fmt::format(".{}.dojo-old", destination_.filename().string());
  make_directories(parent);
  parent_ = Descriptor(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems have no locks.
  while (::flock(parent_.number(), LOCK_EX) != 0 && errno == EINTR) {
  }
  std::error_code absent;
  if (!fs::exists(destination_, absent)) fs::rename(retired_, destination_, absent);
  fs::remove_all(retired_, absent);
  fs::remove_all(staged_, absent);
  make_directories(staged_);
}

StagedDirectory::~StagedDirectory() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
}

void StagedDirectory::commit(const std::set<std::string>& replaced) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged_)) {
    flush_to_disk(entry.path());
  }
  const bool replaces = fs::exists(destination_);
  if (replaces) carry_over(replaced);
  flush_to_disk(staged_);
  if (replaces) {
    swap();
  } else if (::rename(staged_.c_str(), destination_.c_str()) != 0) {
    fail_to_replace(destination_, errno);
  }
  flush_to_disk(destination_.parent_path());
}

void StagedDirectory::carry_over(const std::set<std::string>& replaced) const {
  for (fs::recursive_directory_iterator entry(destination_), end; entry != end; ++entry) {
    const std::string name = entry->path().lexically_relative(destination_);
    const fs::path place = staged_ / name;
    const bool is_folder = entry->is_directory() && !entry->is_symlink();
    if (replaced.contains(name)) entry.disable_recursion_pending();
    if (replaced.contains(name) || (is_folder && !fs::is_empty(entry->path()))) continue;
    if (fs::exists(place) && !(is_folder && fs::is_directory(place))) {
      fail("{} would be lost, and Dojo did not write it; move it away", entry->path().string());
    }
    make_directories(is_folder ? place : place.parent_path());
    std::error_code error;
    // This links a symbolic link itself, not what it points to.
    if (!is_folder) fs::create_hard_link(entry->path(), place, error);
    if (error) fail("cannot keep {}: {}", entry->path().string(), error.message());
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staged_)) {
    if (entry.is_directory() && !entry.is_symlink())
      copy_permissions(destination_ / entry.path().lexically_relative(staged_), entry.path());
  }
  copy_permissions(destination_, staged_);
}

void StagedDirectory::swap() const {
  if (::renameat2(AT_FDCWD, staged_.c_str(), AT_FDCWD, destination_.c_str(), RENAME_EXCHANGE) == 0)
    return;
  if (errno != EINVAL && errno != ENOSYS) fail_to_replace(destination_, errno);
  // NFS cannot exchange. If the process dies between these two, the next puts the old one back.
  if (::rename(destination_.c_str(), retired_.c_str()) != 0) fail_to_replace(destination_, errno);
  if (::rename(staged_.c_str(), destination_.c_str()) != 0) {
    const int code = errno;
    ::rename(retired_.c_str(), destination_.c_str());
    fail_to_replace(destination_, code);
  }
  std::error_code ignored;
  fs::remove_all(retired_, ignored);
}

}  // namespace dojo
