// The store as a whole: what `dojo store` does to it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/ownership.h"
#include "tune/store/database.h"
#include "tune/store/records.h"

namespace dojo::store {

/// One task, in the names in which its best was found.
struct Summary {
  /// The kernel's.
  std::string name;
  bool is_strict = false;
  Spelling spelling;
  Platform platform;
  std::optional<Measurement> best;
  std::size_t measurements = 0;
  double search_seconds = 0;
};

/// How much was written, added or forgotten.
struct Tally {
  std::size_t tasks = 0;
  std::size_t measurements = 0;
  std::size_t bests = 0;
};

/// Unlike a Store, this fails where the file cannot be used. Damage is still set aside.
class Archive {
 public:
  explicit Archive(const std::optional<std::filesystem::path>& file = store_file())
      : file_(file), database_(file) {}

  std::vector<Summary> list();
  std::vector<Results> results();
  Tally export_to(const std::filesystem::path& destination, const Force& force = {});
  /// Adds all that is new, or fails and adds nothing. Of two bests, the faster stays.
  Tally import_from(const std::filesystem::path& source);
  Tally clear();

  std::vector<std::string> take_warnings() { return database_.take_warnings(); }

 private:
  std::optional<std::filesystem::path> file_;
  Database database_;
};

}  // namespace dojo::store
