#include "apps/tokenizer/bpe.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <queue>
#include <string>
#include <tuple>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

/// A word's tokens as a linked list, which merges shorten.
class Symbols {
 public:
  explicit Symbols(std::size_t expected) { symbols_.reserve(expected); }

  void push_back(Token id, bool is_from_plain) {
    if (symbols_.size() == std::numeric_limits<Index>::max()) fail("a word is too long");
    const auto index = static_cast<Index>(symbols_.size());
    symbols_.push_back({id, index - 1, index + 1, is_from_plain});
  }

  void merge_all(const MergeTable& table, const SpecialTokens& specials) {
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    const auto consider = [&](Index index) {
      const Merge* merge = merge_at(index, table, specials);
      if (merge) queue.push({merge->rank, index, merge->result});
    };
    for (Index index = 0; index < size(); ++index) {
      consider(index);
    }
    while (!queue.empty()) {
      const Candidate best = queue.top();
      queue.pop();
      const Merge* current = merge_at(best.index, table, specials);
      if (!current || current->result != best.result) continue;
      absorb_next(best.index, best.result);
      consider(symbols_[best.index].previous);
      consider(best.index);
    }
  }

  void append_to(std::vector<Token>& ids) const {
    for (Index index = 0; index < size(); index = symbols_[index].next) {
      ids.push_back(symbols_[index].id);
    }
  }

 private:
  using Index = std::int32_t;
  static constexpr Token kAbsorbed = -1;

  struct Symbol {
    Token id;
    Index previous;
    Index next;
    bool is_from_plain;
  };

  struct Candidate {
    std::uint32_t rank;
    Index index;
    Token result;

    bool operator>(const Candidate& other) const {
      return std::tie(rank, index) > std::tie(other.rank, other.index);
    }
  };

  Index size() const { return static_cast<Index>(symbols_.size()); }

  const Merge* merge_at(Index index, const MergeTable& table, const SpecialTokens& specials) const {
    if (index < 0) return nullptr;
    const Symbol& left = symbols_[index];
    if (left.id == kAbsorbed || left.next == size()) return nullptr;
    const Symbol& right = symbols_[left.next];
    const Merge* merge = table.find(left.id, right.id);
    const bool is_from_plain = left.is_from_plain || right.is_from_plain;
    return merge && specials.allows(merge->result, is_from_plain) ? merge : nullptr;
  }

  void absorb_next(Index index, Token result) {
    Symbol& left = symbols_[index];
    Symbol& right = symbols_[left.next];
    left = {result, left.previous, right.next, left.is_from_plain || right.is_from_plain};
    right.id = kAbsorbed;
    if (left.next < size()) symbols_[left.next].previous = index;
  }

  std::vector<Symbol> symbols_;
};

Symbols unmerged_symbols(const Bpe& model, TextView word, const Vocabulary& vocabulary,
                         const SpecialTokens& specials) {
  Symbols symbols(word.size());
  const bool word_has_plain = has_plain(word);
  // As in `tokenizers`, an unknown token waits until after any bytes that follow it.
  bool owes_unknown = false;
  for (const char32_t character : word) {
    const auto is_usable = [&](std::optional<Token> id) {
      return id && specials.allows(*id, is_plain(character));
    };
    const auto has_token = [&](unsigned char byte) { return is_usable(model.byte_tokens[byte]); };
    const std::string bytes = to_utf8({&character, 1});
    if (const std::optional<Token> id = vocabulary.find(bytes); is_usable(id)) {
      if (std::exchange(owes_unknown, false)) symbols.push_back(*model.unknown, word_has_plain);
      symbols.push_back(*id, is_plain(character));
    } else if (std::ranges::all_of(bytes, has_token)) {
      for (const unsigned char byte : bytes) {
        symbols.push_back(*model.byte_tokens[byte], is_plain(character));
      }
    } else if (model.unknown) {
      if (owes_unknown && !model.fuses_unknown) symbols.push_back(*model.unknown, word_has_plain);
      owes_unknown = true;
    } else if (model.lacks_unknown) {
      fail("the tokenizer's vocabulary has neither {} nor its unk_token", in_quotes(bytes));
    }
  }
  if (owes_unknown) symbols.push_back(*model.unknown, word_has_plain);
  return symbols;
}

}  // namespace

MergeTable::MergeTable(const StringList& halves, const Vocabulary& vocabulary)
    : starts_(vocabulary.id_limit() + 1) {
  merges_.reserve(halves.size() / 2);
  std::string joined;
  for (std::size_t rank = 0; rank < halves.size() / 2; ++rank) {
    const auto id_of = [&](std::string_view spelling) {
      const std::optional<Token> id = vocabulary.find(spelling);
      if (id) return *id;
      fail("model.merges[{}] needs {}, which is not in model.vocab", rank,
           in_quotes(std::string(spelling)));
    };
    const std::string_view left = halves[2 * rank];
    const std::string_view right = halves[2 * rank + 1];
    joined.assign(left).append(right);
    merges_.push_back({id_of(left), id_of(right), static_cast<std::uint32_t>(rank), id_of(joined)});
  }
  std::ranges::sort(merges_, [](const Merge& one, const Merge& other) {
    return std::tie(one.left, one.right, other.rank) < std::tie(other.left, other.right, one.rank);
  });
  const auto pair_of = [](const Merge& merge) { return std::pair(merge.left, merge.right); };
  merges_.erase(std::ranges::unique(merges_, {}, pair_of).begin(), merges_.end());
  for (const Merge& merge : merges_) {
    ++starts_[merge.left + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

const Merge* MergeTable::find(Token left, Token right) const {
  const std::span own = merges().subspan(starts_[left], starts_[left + 1] - starts_[left]);
  const auto found = std::ranges::lower_bound(own, right, {}, &Merge::right);
  return found != own.end() && found->right == right ? &*found : nullptr;
}

void Bpe::encode(TextView word, const Vocabulary& vocabulary, const SpecialTokens& specials,
                 std::vector<Token>& ids) const {
  if (prefers_whole_words && word.size() <= vocabulary.longest()) {
    const std::optional<Token> id = vocabulary.find(to_utf8(word));
    if (id && specials.allows(*id, has_plain(word))) return ids.push_back(*id);
  }
  encode_by_merging(word, vocabulary, specials, ids);
}

void Bpe::encode_by_merging(TextView word, const Vocabulary& vocabulary,
                            const SpecialTokens& specials, std::vector<Token>& ids) const {
  Symbols symbols = unmerged_symbols(*this, word, vocabulary, specials);
  symbols.merge_all(merges, specials);
  symbols.append_to(ids);
}

}  // namespace dojo::tokenizer
