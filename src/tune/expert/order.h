// Rearranging the loops at the top of a nest.
#pragma once

#include <map>

#include "tune/expert/nest.h"

namespace dojo::expert {

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words names_of(const std::vector<const Nest*>& loops);

/// A stable sort. std::stable_sort makes Clang warn about libstdc++ 12's own code.
template <class T, class Key>
void sort_by(std::vector<T>& values, Key key) {
  std::multimap<decltype(key(values.front())), T> sorted;
  for (T& value : values) {
    sorted.emplace(key(value), value);
  }
  values.clear();
  for (auto& [rank, value] : sorted) {
    values.push_back(std::move(value));
  }
}

/// Interchanges perfectly nested loops from one order into another.
void reorder_loops(Player& player, Words present, const Words& wanted);

/// Merges the loops of a nest that together walk memory as one would, and splits one that
/// goes through groups. Returns the top loop's name.
std::string merge_contiguous_loops(Player& player, const std::string& top);
/// The same for the indices of a statement's reductions.
void merge_contiguous_reductions(Player& player, const std::string& statement);

/// The outermost index along which blocks of about `terms` can be cut, and their length along it.
Blocks blocks_of_about(const Player& player, const std::vector<Range>& ranges, double terms);

}  // namespace dojo::expert
