#pragma once

#include "apps/checkpoint/gguf/container.h"
#include "apps/checkpoint/gguf/vocabulary.h"
#include "support/memo.h"

namespace dojo::checkpoint::gguf {

/// The files that the model's Hugging Face folder would have, made from the metadata on demand.
class SideFiles {
 public:
  explicit SideFiles(const Container& container)
      : file_(container.file), metadata_(container.metadata) {}

  std::optional<std::string> make(const std::string& name) const;

 private:
  /// Keeps alive what the metadata points into.
  Array file_;
  Metadata metadata_;
  Memo<std::optional<Vocabulary>> vocabulary_;
};

}  // namespace dojo::checkpoint::gguf
