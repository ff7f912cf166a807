// Reading and writing files. Every failure is an Error that names the path and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/descriptor.h"

namespace dojo {

/// A file, pipe or device, read from start to end.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Returns fewer than `count` bytes only at the end.
  std::size_t read(void* destination, std::size_t count);
  /// The bytes not yet read. A pipe cannot say.
  std::optional<std::uint64_t> remaining() const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

/// Fails, without reading much more, if the file has over `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit = std::size_t{1} << 30);

/// Files that appear together. Each is written beside its destination and renamed by commit(), so
/// a failure before then leaves what was there. A symbolic link is followed, and a replaced file's
/// permissions are kept. A device or pipe cannot be replaced, and is written at once.
class StagedFiles {
 public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// The file's content is `parts`, joined.
  void add(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
           bool executable = false);
  void commit();

 private:
  struct Staged {
    std::filesystem::path temporary;
    std::filesystem::path destination;
  };
  std::vector<Staged> files_;
};

/// One large file, which is written in pieces beside its destination and renamed by commit().
class StagedPieces {
 public:
  /// It starts as `bytes` zeros.
  StagedPieces(std::filesystem::path destination, std::int64_t bytes);
  StagedPieces(const StagedPieces&) = delete;
  StagedPieces& operator=(const StagedPieces&) = delete;
  ~StagedPieces();

  void write_at(std::int64_t offset, std::string_view bytes);
  /// Where it is until then.
  const std::filesystem::path& path() const { return file_.second; }
  void commit();

 private:
  std::filesystem::path destination_;
  std::pair<Descriptor, std::filesystem::path> file_;
};

/// Writes one file atomically.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Whether `path` is a file with something in it that does not begin with `start`.
bool holds_other_than(const std::filesystem::path& path, std::string_view start);

/// Makes a directory and its parents, unless they exist.
void make_directories(const std::filesystem::path& path);

/// A new private directory, removed with its content when this object goes.
class TemporaryDirectory {
 public:
  /// Under $TMPDIR, or else /tmp.
  TemporaryDirectory();
  explicit TemporaryDirectory(const std::filesystem::path& parent);
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  /// A forked process leaves it alone.
  pid_t owner_ = ::getpid();
};

}  // namespace dojo
