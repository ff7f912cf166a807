#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/process.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_on(std::string_view action, const fs::path& path, int code = errno) {
  fail("cannot {} {}: {}", action, path.string(), std::generic_category().message(code));
}

void write_parts(const Descriptor& file, std::initializer_list<std::string_view> parts,
                 const fs::path& path) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = ::write(file.number(), rest.data(), rest.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) fail_on("write", path);
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
  }
}

void write_in_place(const fs::path& path, std::initializer_list<std::string_view> parts) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file.is_open()) fail_on("write", path);
  write_parts(file, parts, path);
  if (!file.close()) fail_on("write", path);
}

fs::path follow_links(fs::path path) {
  std::error_code error;
  // A link to a file that is not there yet has no canonical path. The caller has ruled out a loop.
  while (fs::is_symlink(path, error)) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

/// Creates a file with a new name in `directory`. Unlike mkstemp(), it honours the umask.
std::pair<Descriptor, fs::path> create_in(const fs::path& directory, mode_t mode) {
  static std::atomic<unsigned> counter;
  while (true) {
    fs::path path = directory / fmt::format(".dojo-{}-{}.tmp", ::getpid(), counter++);
    const int number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number >= 0 || errno != EEXIST) return {Descriptor(number), std::move(path)};
  }
}

}  // namespace

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!descriptor_.is_open()) fail_on("read", path_);
}

std::size_t InputFile::read(void* destination, std::size_t count) {
  std::size_t done = 0;
  while (done < count) {
    const ssize_t got =
        ::read(descriptor_.number(), static_cast<char*>(destination) + done, count - done);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail_on("read", path_);
    if (got == 0) break;
    done += static_cast<std::size_t>(got);
  }
  return done;
}

std::optional<std::uint64_t> InputFile::remaining() const {
  struct stat status{};
  if (::fstat(descriptor_.number(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const off_t position = ::lseek(descriptor_.number(), 0, SEEK_CUR);
  if (position < 0 || position > status.st_size) return std::nullopt;
  return static_cast<std::uint64_t>(status.st_size - position);
}

std::string read_file(const fs::path& path, std::size_t limit) {
  constexpr std::size_t kChunk = std::size_t{64} << 10;
  InputFile file(path);
  bool too_large = file.remaining().value_or(0) > limit;
  std::string content;
  if (!too_large) content.reserve(file.remaining().value_or(0) + kChunk);
  while (!too_large) {
    const std::size_t before = content.size();
    content.resize(before + kChunk);
    const std::size_t got = file.read(content.data() + before, kChunk);
    content.resize(before + got);
    too_large = content.size() > limit;
    if (got < kChunk) break;
  }
  if (too_large) fail("cannot read {}: it is over the limit of {} bytes", path.string(), limit);
  return content;
}

StagedFiles::~StagedFiles() {
  for (const Staged& file : files_) {
    ::unlink(file.temporary.c_str());
  }
}

void StagedFiles::add(const fs::path& path, std::initializer_list<std::string_view> parts,
                      bool executable) {
  struct stat existing{};
  const bool replaces = ::stat(path.c_str(), &existing) == 0;
  if (!replaces && errno != ENOENT) fail_on("write", path);
  if (replaces && !S_ISREG(existing.st_mode)) {
    write_in_place(path, parts);
    return;
  }
  const fs::path destination = follow_links(path);
  auto [file, temporary] = create_in(destination.parent_path(), executable ? 0777 : 0666);
  if (!file.is_open()) fail_on("write", path);
  files_.push_back({temporary, destination});
  write_parts(file, parts, path);
  if (replaces) {
    // Some file systems have no permissions to set.
    ::fchmod(file.number(), existing.st_mode & 0777);
    // There is something to lose, so the new content must reach the disk before the rename.
    if (::fsync(file.number()) != 0 && errno != EINVAL) fail_on("write", path);
  }
  if (!file.close()) fail_on("write", path);
}

void StagedFiles::commit() {
  for (const Staged& file : files_) {
    if (::rename(file.temporary.c_str(), file.destination.c_str()) != 0) {
      fail_on("write", file.destination);
    }
  }
  files_.clear();
}

StagedPieces::StagedPieces(fs::path destination, std::int64_t bytes)
    : destination_(std::move(destination)), file_(create_in(destination_.parent_path(), 0666)) {
  if (!file_.first.is_open()) fail_on("write", destination_);
  if (::ftruncate(file_.first.number(), bytes) == 0) return;
  const int code = errno;
  ::unlink(path().c_str());
  fail_on("write", destination_, code);
}

StagedPieces::~StagedPieces() {
  if (!path().empty()) ::unlink(path().c_str());
}

void StagedPieces::write_at(std::int64_t offset, std::string_view bytes) {
  if (::lseek(file_.first.number(), offset, SEEK_SET) < 0) fail_on("write", destination_);
  write_parts(file_.first, {bytes}, destination_);
}

void StagedPieces::commit() {
  if (!file_.first.close() || ::rename(path().c_str(), destination_.c_str()) != 0)
    fail_on("write", destination_);
  file_.second.clear();
}

void write_file(const fs::path& path, std::string_view content) {
  StagedFiles files;
  files.add(path, {content});
  files.commit();
}

bool holds_other_than(const fs::path& path, std::string_view start) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return false;
  std::string found(start.size(), '\0');
  return InputFile(path).read(found.data(), found.size()) > 0 && found != start;
}

void make_directories(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_on("make the directory", path, error.value());
}

TemporaryDirectory::TemporaryDirectory()
    : TemporaryDirectory(environment_variable("TMPDIR").value_or("/tmp")) {}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string pattern = fs::absolute(parent / "dojo-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) fail_on("make a temporary directory in", parent);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (::getpid() == owner_) fs::remove_all(path_, ignored);
}

}  // namespace dojo
