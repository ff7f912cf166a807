// What each piece of JSON does to one rule. Those that return false mean that it cannot be
// satisfied.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "apps/sampling/schema/grammar.h"
#include "apps/sampling/state.h"

namespace dojo::sampling {

/// For a value that one of the containers expects, in the order of their rules.
std::vector<Candidate> candidates_begun_by(const Grammar& grammar,
                                           std::span<const Candidate> containers, char byte);
/// `text` is part of a number or a word, or the first byte of any other value.
bool could_begin_with(const Rule& rule, std::string_view text);
/// `text` is all of a number or a word.
bool may_end(const Grammar& grammar, const Candidate& candidate, std::string_view text);

bool expect_item(const Grammar& grammar, Candidate& array);
bool expect_key(const Grammar& grammar, Candidate& object);
bool end_key(const Grammar& grammar, Candidate& object);

// These are for a string, or for an object in the middle of a key.
bool could_take_one_of(const Grammar& grammar, const Candidate& candidate,
                       const CharacterSet& characters);
void take_character(const Grammar& grammar, Candidate& candidate, char32_t character);
/// Nothing if it matters which characters they are.
std::optional<std::size_t> room_for_any_characters(const Grammar& grammar,
                                                   std::span<const Candidate> candidates);

}  // namespace dojo::sampling
