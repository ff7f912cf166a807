// The store's file: taking turns at it, and getting past damage.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tune/store/sqlite.h"

namespace dojo::store {

enum class Intent : std::uint8_t {
  Read,
  /// Writes, if there is a store.
  Change,
  /// Makes the store if need be.
  Add,
};

class Database {
 public:
  explicit Database(std::optional<std::filesystem::path> file) : file_(std::move(file)) {}

  bool exists() const;

  /// Opens the file, does the work in one transaction and closes it. Unless the intent is to add,
  /// a missing store means no work. On damage the file is set aside, and adding starts again in a
  /// new one. Any other trouble is an Error.
  void transact(Intent intent, const std::function<void(Connection&)>& work);

  bool has_found_damage() const { return has_found_damage_; }
  void warn(const std::string& warning);
  /// Those not yet taken. None is given twice.
  std::vector<std::string> take_warnings();

 private:
  void take_turn(const std::filesystem::path& file, Intent intent,
                 const std::function<void(Connection&)>& work);

  std::optional<std::filesystem::path> file_;
  /// A stopped process may hold the file for good, and one long wait for it is enough.
  std::atomic<bool> last_turn_failed_ = false;
  std::atomic<bool> has_found_damage_ = false;
  std::mutex warnings_mutex_;
  std::set<std::string> warned_;
  std::vector<std::string> warnings_;
};

}  // namespace dojo::store
