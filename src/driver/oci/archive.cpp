#include "driver/oci/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>
#include <memory>

#include "support/error.h"
#include "support/text.h"

namespace dojo::oci {
namespace {

using ArchiveWriter = std::unique_ptr<archive, decltype(&archive_write_free)>;
using ArchiveReader = std::unique_ptr<archive, decltype(&archive_read_free)>;

std::uint64_t most_expanded_bytes(std::size_t stored) {
  constexpr std::uint64_t kAllowance = std::uint64_t{64} << 20U;
  constexpr std::uint64_t kHighestRatio = 32;
  return kAllowance + (kHighestRatio * stored);
}

std::string complaint_of(archive* handle) {
  const char* complaint = archive_error_string(handle);
  return complaint != nullptr ? printable(complaint) : "it is cut short";
}

void require_written(archive* handle, la_ssize_t status) {
  if (status < ARCHIVE_OK) fail("cannot make an archive: {}", complaint_of(handle));
}

la_ssize_t append_to(archive* /*handle*/, void* destination, const void* data, std::size_t bytes) {
  static_cast<std::string*>(destination)->append(static_cast<const char*>(data), bytes);
  return static_cast<la_ssize_t>(bytes);
}

void open_into(archive* handle, std::string& destination) {
  archive_write_set_bytes_in_last_block(handle, 1);
  require_written(handle, archive_write_open(handle, &destination, nullptr, append_to, nullptr));
}

/// With no time and no owner.
void write_entry(archive* handle, const std::string& path, std::string_view content) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_copy_pathname(entry.get(), path.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_perm(entry.get(), 0644);
  archive_entry_set_size(entry.get(), std::ssize(content));
  require_written(handle, archive_write_header(handle, entry.get()));
  // A write takes under 2 GiB.
  constexpr std::size_t kChunk = std::size_t{1} << 26U;
  for (std::size_t done = 0; done < content.size(); done += kChunk) {
    const std::string_view chunk = content.substr(done, kChunk);
    require_written(handle, archive_write_data(handle, chunk.data(), chunk.size()));
  }
}

std::string gzipped_at(std::string_view bytes, const char* level) {
  std::string result;
  const ArchiveWriter writer(archive_write_new(), archive_write_free);
  archive_write_set_format_raw(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_filter_option(writer.get(), "gzip", "compression-level", level);
  archive_write_set_filter_option(writer.get(), "gzip", "timestamp", nullptr);
  open_into(writer.get(), result);
  write_entry(writer.get(), "data", bytes);
  require_written(writer.get(), archive_write_close(writer.get()));
  return result;
}

std::string read_content(archive* handle, std::size_t bytes, const std::string& path) {
  std::string content(bytes, '\0');
  for (std::size_t done = 0; done < bytes;) {
    const la_ssize_t got = archive_read_data(handle, content.data() + done, bytes - done);
    if (got <= 0) fail("{} cannot be read: {}", in_quotes(path), complaint_of(handle));
    done += static_cast<std::size_t>(got);
  }
  return content;
}

/// Fails unless it is a file or a folder.
bool is_plain_file(archive_entry* entry, const std::string& path) {
  const char* link = archive_entry_symlink(entry);
  if (link == nullptr) link = archive_entry_hardlink(entry);
  if (link != nullptr) {
    fail("{} is a link to {}, and a bundle may hold no links", in_quotes(path), in_quotes(link));
  }
  const mode_t type = archive_entry_filetype(entry);
  if (type != AE_IFREG && type != AE_IFDIR) fail("{} is not a plain file", in_quotes(path));
  return type == AE_IFREG;
}

}  // namespace

std::string to_tar(const Files& files) {
  std::string result;
  const ArchiveWriter writer(archive_write_new(), archive_write_free);
  archive_write_set_format_pax_restricted(writer.get());
  open_into(writer.get(), result);
  for (const auto& [path, content] : files) {
    write_entry(writer.get(), path, content);
  }
  require_written(writer.get(), archive_write_close(writer.get()));
  return result;
}

std::string gzipped(std::string_view bytes) {
  // What is large is weights, which no effort shrinks by much.
  constexpr std::size_t kLarge = std::size_t{4} << 20U;
  const std::string result = gzipped_at(bytes, bytes.size() > kLarge ? "1" : "6");
  return bytes.size() < most_expanded_bytes(result.size()) ? result : gzipped_at(bytes, "0");
}

Files read_archive(std::string_view bytes) {
  constexpr std::uint64_t kHeaderBytes = 512;
  const ArchiveReader reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_zstd(reader.get());
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    fail("it is not a tar archive: {}", complaint_of(reader.get()));
  Files files;
  const std::uint64_t limit = most_expanded_bytes(bytes.size());
  for (std::uint64_t expanded = 0;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return files;
    if (status != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr)
      fail("the archive is damaged: {}", complaint_of(reader.get()));
    const std::string path = confined_path(archive_entry_pathname(entry));
    const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
    // Headers may be long, and a sparse file is larger than what is stored of it.
    const auto consumed = static_cast<std::uint64_t>(archive_filter_bytes(reader.get(), 0));
    expanded = std::max(expanded + kHeaderBytes, consumed) + std::min(size, limit);
    if (expanded > limit) {
      fail("its {} bytes expand to over {}, which is the limit for its size, at {}", bytes.size(),
           limit, in_quotes(path));
    }
    if (!is_plain_file(entry, path)) continue;
    if (!files.emplace(path, read_content(reader.get(), size, path)).second)
      fail("it holds {} twice", in_quotes(path));
  }
}

std::string confined_path(const std::string& path) {
  const std::filesystem::path parts(path);
  const bool climbs = std::count(parts.begin(), parts.end(), "..") > 0;
  if (path.empty() || parts.is_absolute() || climbs || path.find('\0') != std::string::npos) {
    fail("the path {} would leave the output folder", in_quotes(path));
  }
  return parts.lexically_normal();
}

}  // namespace dojo::oci
