#include "apps/checkpoint/hub/download.h"

#include <fcntl.h>
#include <openssl/evp.h>

#include <array>

#include "apps/checkpoint/hub/name.h"
#include "support/descriptor.h"
#include "support/mapping.h"

namespace dojo::checkpoint::hub {
namespace {

namespace fs = std::filesystem;

/// A file that grows at its end, and the SHA-256 of what it holds.
class PartialFile {
 public:
  explicit PartialFile(fs::path path)
      : path_(std::move(path)),
        file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    check(file_.is_open());
    restart_digest();
    for_each_piece(map_file(path_), [this](std::string_view piece) { absorb(piece); });
  }

  const fs::path& path() const { return path_; }
  std::int64_t size() const { return size_; }

  void clear() {
    check(::ftruncate(file_.number(), 0) == 0);
    restart_digest();
  }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.number(), bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      check(written > 0);
      absorb(bytes.substr(0, written));
      bytes.remove_prefix(written);
    }
  }

  /// Nothing more may be appended after this, until clear().
  std::string sha256() {
    std::array<unsigned char, 32> digest{};
    EVP_DigestFinal_ex(digest_.get(), digest.data(), nullptr);
    std::string text;
    for (const unsigned char byte : digest) {
      text += fmt::format("{:02x}", byte);
    }
    return text;
  }

  void rename_to(const fs::path& destination) {
    check(::fsync(file_.number()) == 0 || errno == EINVAL);
    check(file_.close() && ::rename(path_.c_str(), destination.c_str()) == 0);
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded)
      fail("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
  }

  void restart_digest() {
    if (!digest_ || EVP_DigestInit_ex(digest_.get(), EVP_sha256(), nullptr) != 1) {
      fail("OpenSSL cannot compute SHA-256");
    }
    size_ = 0;
  }

  void absorb(std::string_view bytes) {
    EVP_DigestUpdate(digest_.get(), bytes.data(), bytes.size());
    size_ += std::ssize(bytes);
  }

  fs::path path_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest_{EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free};
  Descriptor file_;
  std::int64_t size_ = 0;
};

void require_room(const RemoteFile& remote, const PartialFile& partial) {
  std::error_code unknown;
  const fs::space_info space = fs::space(partial.path(), unknown);
  const auto needed = static_cast<std::uintmax_t>(remote.size - partial.size());
  if (!unknown && space.capacity > 0 && needed > space.available) {
    fail("{} needs {} bytes, but {} has {} free; HF_HUB_CACHE can name another place", remote.name,
         needed, partial.path().parent_path().string(), space.available);
  }
}

Response request_rest(const RemoteFile& remote, PartialFile& partial, const Progress& progress) {
  const std::int64_t start = partial.size();
  bool has_begun = false;
  const auto receive = [&](const Response& response, std::string_view bytes) {
    if (!std::exchange(has_begun, true)) {
      // A server may ignore the range, and send it all.
      if (response.status == 200) {
        partial.clear();
      } else if (!response.header("content-range").starts_with(fmt::format("bytes {}-", start))) {
        fail("cannot download {}: the server sent another range than was asked for", remote.name);
      }
    }
    if (std::ssize(bytes) > remote.size - partial.size()) {
      partial.clear();
      fail("cannot download {}: the server sent more than its {} bytes", remote.name, remote.size);
    }
    partial.append(bytes);
    if (progress) progress(remote.name, partial.size(), remote.size);
  };
  return send({.url = remote.url, .start = start, .receive = receive});
}

void fill(const RemoteFile& remote, PartialFile& partial, const Progress& progress) {
  require_room(remote, partial);
  std::int64_t furthest = partial.size();
  int failures = 0;
  while (partial.size() < remote.size) {
    Response response = request_rest(remote, partial, progress);
    if (partial.size() == remote.size) return;
    if (response.is_success() && response.failure.empty()) response.failure = "it ended early";
    failures = partial.size() > furthest ? 0 : failures + 1;
    furthest = std::max(furthest, partial.size());
    if (!wait_to_retry(response, failures)) {
      throw Unavailable(
          fmt::format("cannot download {}: {}; {} of its {} bytes are kept for the next try",
                      remote.name, cause_of(response), partial.size(), remote.size));
    }
  }
}

}  // namespace

void download(const RemoteFile& remote, const fs::path& blob, const Progress& progress) {
  PartialFile partial(blob.string() + ".incomplete");
  if (partial.size() > remote.size) partial.clear();
  const auto fill_and_check = [&] {
    fill(remote, partial, progress);
    const bool is_intact = !is_sha256(remote.etag) || partial.sha256() == remote.etag;
    if (!is_intact) partial.clear();
    return is_intact;
  };
  // What an earlier try left may be the part that is wrong.
  const bool resumes = partial.size() > 0;
  if (!fill_and_check() && !(resumes && fill_and_check())) {
    fail("the download of {} is corrupt: its SHA-256 is not the one that the hub gives",
         remote.name);
  }
  partial.rename_to(blob);
}

}  // namespace dojo::checkpoint::hub
