// The model's tokens, by id and by spelling.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/tokenizer/tokenizer.h"

namespace dojo::tokenizer {

inline constexpr Token kMostTokens = 1 << 21;
inline constexpr std::size_t kLongestToken = 4000;

/// Many short strings in one allocation.
class StringList {
 public:
  void push_back(std::string_view text);
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t index) const;

 private:
  std::string bytes_;
  std::vector<std::uint32_t> ends_;
};

class Vocabulary {
 public:
  Vocabulary() = default;
  /// Fails if a spelling or an id is there twice.
  Vocabulary(StringList spellings, std::vector<Token> ids);

  std::optional<Token> find(std::string_view spelling) const;
  std::optional<std::string_view> spelling_of(Token id) const;
  /// Less than id_limit() if some ids are unused.
  std::size_t count() const { return ids_.size(); }
  std::size_t id_limit() const { return index_of_id_.size(); }
  /// In bytes.
  std::size_t longest() const { return longest_; }

 private:
  static constexpr std::int32_t kAbsent = -1;

  /// The slot that holds the spelling, or else the empty one where it belongs.
  std::size_t slot_for(std::string_view spelling) const;

  StringList spellings_;
  std::vector<Token> ids_;
  std::vector<std::int32_t> index_of_id_;
  /// A hash table of indices, whose size is a power of two.
  std::vector<std::int32_t> slots_{kAbsent};
  std::size_t longest_ = 0;
};

/// Which ids are special.
class SpecialTokens {
 public:
  void add(Token id);
  bool has(Token id) const { return id >= 0 && id < std::ssize(flags_) && flags_[id]; }
  /// Whether a token may be made from some text.
  bool allows(Token id, bool is_from_plain) const { return !is_from_plain || !has(id); }

 private:
  std::vector<bool> flags_;
};

}  // namespace dojo::tokenizer
