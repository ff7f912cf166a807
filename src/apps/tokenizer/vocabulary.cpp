#include "apps/tokenizer/vocabulary.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {

void StringList::push_back(std::string_view text) {
  bytes_ += text;
  ends_.push_back(static_cast<std::uint32_t>(bytes_.size()));
}

std::string_view StringList::operator[](std::size_t index) const {
  const std::size_t start = index == 0 ? 0 : ends_[index - 1];
  return {bytes_.data() + start, ends_[index] - start};
}

Vocabulary::Vocabulary(StringList spellings, std::vector<Token> ids)
    : spellings_(std::move(spellings)), ids_(std::move(ids)) {
  if (ids_.empty()) return;
  index_of_id_.assign(std::ranges::max(ids_) + 1, kAbsent);
  slots_.assign(std::bit_ceil(2 * ids_.size()), kAbsent);
  for (std::int32_t index = 0; index < std::ssize(ids_); ++index) {
    const std::string_view spelling = spellings_[index];
    if (std::exchange(slots_[slot_for(spelling)], index) != kAbsent) {
      fail("model.vocab has {} twice", in_quotes(std::string(spelling)));
    }
    if (std::exchange(index_of_id_[ids_[index]], index) != kAbsent) {
      fail("model.vocab has two tokens with the id {}", ids_[index]);
    }
    longest_ = std::max(longest_, spelling.size());
  }
}

std::size_t Vocabulary::slot_for(std::string_view spelling) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>{}(spelling)&mask;
  while (slots_[slot] != kAbsent && spellings_[slots_[slot]] != spelling) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

std::optional<Token> Vocabulary::find(std::string_view spelling) const {
  const std::int32_t index = slots_[slot_for(spelling)];
  if (index == kAbsent) return std::nullopt;
  return ids_[index];
}

std::optional<std::string_view> Vocabulary::spelling_of(Token id) const {
  if (id < 0 || id >= std::ssize(index_of_id_) || index_of_id_[id] == kAbsent) return std::nullopt;
  return spellings_[index_of_id_[id]];
}

void SpecialTokens::add(Token id) {
  if (id >= std::ssize(flags_)) flags_.resize(id + 1);
  flags_[id] = true;
}

}  // namespace dojo::tokenizer
