#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "support/descriptor.h"

namespace dojo {

/// A directory that is filled beside its destination, and then takes its place in one step. So
/// whatever happens, the destination is the old one or the new one.
class StagedDirectory {
 public:
  /// Waits for any other that is staged in the same parent, and clears away what a killed one left.
  explicit StagedDirectory(const std::filesystem::path& destination);
  StagedDirectory(const StagedDirectory&) = delete;
  StagedDirectory& operator=(const StagedDirectory&) = delete;
  ~StagedDirectory();

  /// Fails if the destination is one that could not be replaced.
  static void check_destination(const std::filesystem::path& destination);

  const std::filesystem::path& path() const { return staged_; }
  /// The old directory's entries are carried over, but for those in `replaced`. Fails if the new
  /// one has another of the same name.
  void commit(const std::set<std::string>& replaced);

 private:
  void carry_over(const std::set<std::string>& replaced) const;
  void swap() const;

  std::filesystem::path destination_;
  std::filesystem::path staged_;
  std::filesystem::path retired_;
  Descriptor parent_;
};

}  // namespace dojo
