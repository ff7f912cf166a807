#include "apps/checkpoint/input.h"

#include <sys/stat.h>

#include <algorithm>

#include "support/mapping.h"

namespace dojo::checkpoint {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

bool stays_inside(const std::string& relative) {
  const auto is_control = [](unsigned char each) { return each < ' ' || each == 0x7F; };
  const auto is_odd = [](const fs::path& part) {
    return part.empty() || part == "." || part == "..";
  };
  const fs::path path = relative;
  return !relative.empty() && path.is_relative() && std::ranges::none_of(relative, is_control) &&
         std::none_of(path.begin(), path.end(), is_odd);
}

Array map_input(const fs::path& path, std::size_t limit) {
  std::error_code error;
  if (is_present(path) && !fs::is_regular_file(path, error)) {
    fail("cannot read {}: it is {}", path.string(),
         fs::exists(path, error) ? "not a regular file" : "a broken link");
  }
  Array bytes = map_file(path, limit);
  if (bytes.view().starts_with("version https://git-lfs.github.com/spec/")) {
    fail("{} is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository",
         path.string());
  }
  return bytes;
}

std::string file_stamp(const fs::path& path) {
  std::error_code absent;
  struct stat status{};
  // If it cannot be read, mapping it says why.
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {} {}.{} {}.{}\n", fs::canonical(path, absent).string(), status.st_size,
                     status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace dojo::checkpoint
