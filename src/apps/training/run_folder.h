// A run's folder: a Hugging Face checkpoint, a page of curves, and all that it takes to go on.
#pragma once

#include "apps/training/history.h"
#include "apps/training/student.h"
#include "support/json.h"

namespace dojo::training {

class RunFolder {
 public:
  /// `settings` are what must not change in the course of a run, by the names that messages give
  /// them. Fails if the folder could not be written.
  RunFolder(const Recipe& recipe, const checkpoint::Checkpoint& source,
            const Vocabulary& vocabulary, const Decoder& decoder, Json settings);

  /// Gives the student what was saved, and returns the steps so far. A run with other settings is
  /// an error, unless it is forced to make way.
  History resume(const Student& student) const;
  void save(const Student& student, const History& history) const;

 private:
  bool is_this_run(const std::map<std::string, std::string>& metadata) const;
  bool is_saved_rounded(const language::NamedTensor& tensor) const;

  const Recipe& recipe_;
  std::string name_;
  Json settings_;
  std::map<std::string, std::string> files_;
};

}  // namespace dojo::training
