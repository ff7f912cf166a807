// A repository's part of huggingface_hub's cache:
//
//   models--OWNER--NAME/blobs/ETAG              a file's content
//                       snapshots/COMMIT/FILE   a relative link to a blob
//                       refs/REVISION           a commit's hash
//                       .no_exist/COMMIT/FILE   empty; the commit has no such file
//                       trees/COMMIT.json       every file of the commit; Dojo only reads it
//   .locks/models--OWNER--NAME/ETAG.lock
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.h"

namespace dojo::checkpoint::hub {

class Cache {
 public:
  explicit Cache(const std::string& repository);

  const std::filesystem::path& root() const { return root_; }
  /// The names of all the models that are cached.
  std::vector<std::string> repositories() const;

  std::optional<std::string> commit_of(const std::string& revision) const;
  std::filesystem::path snapshot(const std::string& commit) const;
  bool has(const std::string& commit, const std::string& file) const;
  /// Whether the commit is known to have no such file.
  bool lacks(const std::string& commit, const std::string& file) const;

  void record_commit(const std::string& revision, const std::string& commit) const;
  void record_lack(const std::string& commit, const std::string& file) const;

  /// Waits for any other process that is downloading the blob, and keeps others out until closed.
  Descriptor lock_blob(const std::string& etag) const;
  std::filesystem::path blob(const std::string& etag) const { return folder_ / "blobs" / etag; }
  void link(const std::string& commit, const std::string& file, const std::string& etag) const;

 private:
  bool is_left_out_of_tree(const std::string& commit, const std::string& file) const;

  std::filesystem::path root_;
  std::filesystem::path folder_;
};

}  // namespace dojo::checkpoint::hub
