#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/target/target.h"
#include "driver/build/record.h"

namespace dojo {

/// Everything about a target that can change the code built for it.
std::string target_identity(const Target& target);

/// Records under $DOJO_CACHE. An entry is one file, renamed into place and checksummed, so any
/// number of processes may share the directory and any entry may be deleted at any time. Past
/// the limit on its size, the least recently used entries of all sections are.
class Cache {
 public:
  /// `section` names a subdirectory.
  explicit Cache(std::string_view section);

  /// A damaged or unreadable entry counts as absent.
  std::optional<Record> load(const Record& key) const;
  /// Returns a warning for the user if the entry could not be written.
  [[nodiscard]] std::optional<std::string> store(const Record& key, const Record& value) const;

  /// For an entry that verifies itself, as a weights file does, and that its user reads and writes.
  /// Nothing if there is no cache.
  std::optional<std::filesystem::path> path_of(const Record& key) const;
  /// Has `write` make an entry of so many bytes at that path. Returns a warning as store() does.
  [[nodiscard]] std::optional<std::string> store_by(
      const Record& key, std::int64_t bytes,
      const std::function<void(const std::filesystem::path&)>& write) const;

 private:
  std::optional<std::filesystem::path> directory_;
};

}  // namespace dojo
