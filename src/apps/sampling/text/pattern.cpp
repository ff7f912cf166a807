#include "apps/sampling/text/pattern.h"

#include <map>
#include <ranges>
#include <utility>

#include "apps/sampling/text/regex.h"

namespace dojo::sampling {
namespace {

/// Thompson's construction, from the end backwards, then the subset construction.
class PatternCompiler {
 public:
  explicit PatternCompiler(Budget& budget) : budget_(budget) {}

  Automaton compile(const Regex& regex) {
    const Regex any{.kind = Regex::Kind::kCharacter, .characters = all_characters()};
    matched_ = add({});
    const PlaceId entry = add_loop(any, add_regex(regex, matched_));
    visited_in_.resize(places_.size());

    Automaton automaton;
    subsets_.push_back({entry});
    while (automaton.nodes.size() < subsets_.size()) {
      const Subset subset = std::move(subsets_[automaton.nodes.size()]);
      const bool is_at_start = automaton.nodes.empty();
      const bool is_accepting = closure(subset, is_at_start, true) == Subset{matched_};
      const Subset before_character = closure(subset, is_at_start, false);
      automaton.nodes.push_back({edges_from(before_character), is_accepting});
    }
    return automaton;
  }

 private:
  using PlaceId = std::uint32_t;
  using Subset = std::vector<PlaceId>;

  /// A node of the nondeterministic automaton.
  struct Place {
    /// The character or anchor that must be passed to go on, if any.
    const Regex* guard = nullptr;
    std::vector<PlaceId> next;

    bool is(Regex::Kind kind) const { return guard != nullptr && guard->kind == kind; }
  };

  PlaceId add(Place place) {
    budget_.spend(16);
    places_.push_back(std::move(place));
    return places_.size() - 1;
  }

  PlaceId add_loop(const Regex& body, PlaceId after) {
    const PlaceId fork = add({.next = {after}});
    const PlaceId again = add_regex(body, fork);
    places_[fork].next.push_back(again);
    return fork;
  }

  PlaceId add_repeats(const Regex& body, Count count, PlaceId after) {
    PlaceId first = after;
    if (count.most == kUnlimited) {
      first = add_loop(body, after);
    } else {
      for (std::uint32_t copy = count.least; copy < count.most; ++copy) {
        first = add({.next = {add_regex(body, first), after}});
      }
    }
    for (std::uint32_t copy = 0; copy < count.least; ++copy) {
      first = add_regex(body, first);
    }
    return first;
  }

  PlaceId add_regex(const Regex& regex, PlaceId after) {
    budget_.spend(1);
    switch (regex.kind) {
      case Regex::Kind::kRepeat: return add_repeats(regex.parts.front(), regex.repeats, after);
      case Regex::Kind::kSequence:
        for (const Regex& part : std::views::reverse(regex.parts)) {
          after = add_regex(part, after);
        }
        return after;
      case Regex::Kind::kAlternatives: {
        Place fork;
        for (const Regex& part : regex.parts) {
          fork.next.push_back(add_regex(part, after));
        }
        return add(std::move(fork));
      }
      default: return add({&regex, {after}});
    }
  }

  /// The places that want a character, or just `matched_`, after which nothing else matters.
  Subset closure(Subset pending, bool is_at_start, bool is_at_end) {
    ++closures_;
    Subset reached;
    while (!pending.empty()) {
      budget_.spend(1);
      const PlaceId id = pending.back();
      pending.pop_back();
      if (id == matched_) return {matched_};
      if (std::exchange(visited_in_[id], closures_) == closures_) continue;
      const Place& place = places_[id];
      if (place.is(Regex::Kind::kStart) && !is_at_start) continue;
      if (place.is(Regex::Kind::kEnd) && !is_at_end) continue;
      if (place.is(Regex::Kind::kCharacter)) {
        reached.push_back(id);
      } else {
        pending.insert(pending.end(), place.next.begin(), place.next.end());
      }
    }
    return reached;
  }

  NodeId node_of(Subset subset) {
    sort_and_drop_repeats(subset);
    budget_.spend(4 + subset.size());
    const auto [known, is_new] = node_of_subset_.try_emplace(subset, subsets_.size());
    if (is_new) {
      budget_.spend(32);
      subsets_.push_back(std::move(subset));
    }
    return known->second;
  }

  std::vector<Edge> edges_from(const Subset& subset) {
    std::vector<Edge> edges;
    if (subset == Subset{matched_}) {
      for (const CharacterRange range : all_characters()) {
        edges.push_back({range, node_of(subset)});
      }
      return edges;
    }
    // Each key starts a range of characters that lead to the same places.
    std::map<char32_t, Subset> targets;
    for (const PlaceId id : subset) {
      for (const CharacterRange range : places_[id].guard->characters) {
        budget_.spend(2);
        targets.try_emplace(range.first);
        targets.try_emplace(range.last + 1);
      }
    }
    for (const PlaceId id : subset) {
      for (const CharacterRange range : places_[id].guard->characters) {
        for (auto part = targets.find(range.first); part->first <= range.last; ++part) {
          budget_.spend(1);
          part->second.push_back(places_[id].next.front());
        }
      }
    }
    for (auto part = targets.begin(); part != targets.end(); ++part) {
      if (part->second.empty()) continue;
      const CharacterRange range{part->first, std::next(part)->first - 1};
      const NodeId target = node_of(std::move(part->second));
      edges.push_back({range, target});
    }
    return edges;
  }

  Budget& budget_;
  std::vector<Place> places_;
  PlaceId matched_ = 0;
  std::vector<std::size_t> visited_in_;
  std::size_t closures_ = 0;
  std::vector<Subset> subsets_;
  /// The first node is left out, since only there does `^` match.
  std::map<Subset, NodeId> node_of_subset_;
};

}  // namespace

Automaton automaton_of_pattern(std::string_view pattern, Budget& budget) {
  return PatternCompiler(budget).compile(parse_regex(pattern, budget));
}

}  // namespace dojo::sampling
