// The merges of a BPE vocabulary, first to last.
#pragma once

#include "apps/checkpoint/gguf/vocabulary.h"

namespace dojo::checkpoint::gguf {

struct Merge {
  std::string_view left;
  std::string_view right;
};

/// Those of a byte-level vocabulary, which the file lists.
std::vector<Merge> listed_merges(const Metadata& metadata);

/// SentencePiece lists none: it joins the neighbours that make the piece with the best score.
std::vector<Merge> merges_from_scores(const Metadata& metadata, const Vocabulary& vocabulary);

}  // namespace dojo::checkpoint::gguf
