// Holds a model's output to a JSON schema, token by token.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "apps/sampling/matcher.h"
#include "apps/sampling/token.h"
#include "apps/sampling/vocabulary.h"

namespace dojo::sampling {

/// Immutable, and cheap to copy.
class Schema {
 public:
  /// Fails on a keyword that is not supported, and if nothing satisfies the schema. Errors start
  /// with `name`.
  static Schema parse(std::string_view json_text, const std::string& name);

 private:
  friend class Constraint;
  explicit Schema(std::shared_ptr<const Grammar> grammar) : grammar_(std::move(grammar)) {}

  std::shared_ptr<const Grammar> grammar_;
};

/// Whatever it allows can be continued to valid JSON. Even its const functions fill caches, so it
/// is for one thread at a time.
class Constraint {
 public:
  Constraint(Schema schema, std::shared_ptr<const Vocabulary> vocabulary);

  /// An end token is allowed when the text is complete, and then nothing else follows.
  bool allows(Token token) const;
  /// All that are allowed. The reference lasts until the next advance.
  const TokenMask& allowed() const;
  /// Fails unless the token is allowed.
  void advance(Token token);
  /// The text so far is valid.
  bool is_complete() const;
  /// Nothing may follow but an end token.
  bool is_finished() const;
  const Vocabulary& vocabulary() const { return *vocabulary_; }

 private:
  StateId state_after(Token token) const;
  bool may_end_token_at(StateId state) const;
  void add_allowed(const TokenTrie& trie, TokenMask& mask) const;

  std::shared_ptr<const Vocabulary> vocabulary_;
  mutable Matcher matcher_;
  mutable std::unordered_map<StateId, TokenMask> masks_;
  StateId state_;
};

}  // namespace dojo::sampling
