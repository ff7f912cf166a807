// A file of text or of JSON Lines, as one run of tokens.
#pragma once

#include <filesystem>

#include "apps/training/vocabulary.h"

namespace dojo::training {

struct Corpus {
  std::vector<Token> tokens;
  /// For each token, 1 if it is to be predicted, and 0 if it belongs to a prompt.
  std::vector<std::uint8_t> is_learnt;

  std::int64_t size() const { return std::ssize(tokens); }
  std::string hash() const;
  /// Removes so many tokens from its end, and returns them.
  Corpus split_off(std::int64_t count);
};

/// Every error names the file, and the line if it is one of JSON.
Corpus read_corpus(const std::filesystem::path& file, const Vocabulary& vocabulary);

}  // namespace dojo::training
