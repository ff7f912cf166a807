// What each matrix of a checkpoint is rounded to.
#pragma once

#include <set>

#include "apps/language/error_report.h"
#include "apps/language/tensors.h"

namespace dojo::language {

/// Matrices go by their names in the checkpoint.
class Widths {
 public:
  struct Choice {
    NamedTensor tensor;
    GroupFormat format;
  };

  Widths(const checkpoint::Checkpoint& checkpoint, const NamedTensors& tensors,
         const Settings& settings);

  /// Those that do not stay as they are.
  const std::map<std::string, Choice>& chosen() const { return chosen_; }
  const std::vector<std::string>& widened() const { return widened_; }
  /// No less than the file of weights takes.
  std::int64_t file_bytes() const;

  /// Both fail on a glob that matches no matrix.
  void keep(const std::vector<std::string>& globs);
  void widen(const std::vector<std::string>& globs);
  /// Widens those that save the most error for their bytes, as long as they fit.
  void widen_worst(const ErrorReport& report, std::int64_t most_bytes);

 private:
  std::set<std::string> matching(const std::vector<std::string>& globs, const char* flag) const;
  void widen_one(const std::string& name);

  const checkpoint::Checkpoint& checkpoint_;
  std::map<std::string, Choice> chosen_;
  std::vector<std::string> all_;
  std::vector<std::string> widened_;
};

/// As it is written, in that format or else as it is stored.
std::int64_t written_bytes(const checkpoint::TensorInfo& info, std::optional<GroupFormat> format);

}  // namespace dojo::language
