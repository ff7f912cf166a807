#include "apps/chat/jinja/values/compare.h"

#include <algorithm>
#include <set>

#include "apps/chat/jinja/values/iterate.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

std::partial_ordering order_of_numbers(const Value& left, const Value& right) {
  if (left.is_whole() && right.is_whole()) return left.whole() <=> right.whole();
  // It holds any integer exactly, which a double does not.
  const auto widened = [](const Value& value) {
    return value.is_whole() ? static_cast<long double>(value.whole()) : value.number();
  };
  return widened(left) <=> widened(right);
}

bool have_equal_members(const Dict& left, const Dict& right) {
  if (left.entries().size() != right.entries().size()) return false;
  return std::ranges::all_of(left.entries(), [&](const Dict::Entry& entry) {
    const Value* other = right.find(entry.first);
    return other && are_equal(entry.second, *other);
  });
}

bool have_equal_items_in_any_order(const Value& left, const Value& right) {
  return left.items().size() == right.items().size() &&
         std::ranges::all_of(left.items(),
                             [&](const Value& item) { return contains(right, item); });
}

std::size_t mixed(std::size_t hash, std::size_t more) { return (hash ^ more) * 0x100000001B3U; }

}  // namespace

bool are_equal(const Value& left, const Value& right) {
  Budget::spend();
  if (left.is_number() && right.is_number()) return std::is_eq(order_of_numbers(left, right));
  if (left.kind() != right.kind()) return false;
  switch (left.kind()) {
    case Kind::kUndefined:
    case Kind::kNone: return true;
    case Kind::kString:
      return left.text().size() == right.text().size() && starts_with(left.text(), right.text());
    case Kind::kList:
    case Kind::kTuple:
    case Kind::kRange: return std::ranges::equal(left.items(), right.items(), are_equal);
    case Kind::kDictKeys:
    case Kind::kDictItems: return have_equal_items_in_any_order(left, right);
    case Kind::kDict:
      return left.is_same_object(right) || have_equal_members(left.members(), right.members());
    case Kind::kFunction: fail("comparing functions is not supported");
    default: return left.is_same_object(right);
  }
}

std::partial_ordering order_of(const Value& left, const Value& right) {
  Budget::spend();
  if (left.is_number() && right.is_number()) return order_of_numbers(left, right);
  if (left.kind() != right.kind() || !left.is_sequence() || left.is(Kind::kRange)) {
    fail("{} and {} cannot be put in order", left.description(), right.description());
  }
  if (left.is(Kind::kString)) {
    const TextView first = left.text();
    const TextView second = right.text();
    Budget::spend_on_characters(std::min(first.size(), second.size()));
    return std::lexicographical_compare_three_way(first.begin(), first.end(), second.begin(),
                                                  second.end());
  }
  const auto [first, second] = std::ranges::mismatch(left.items(), right.items(), are_equal);
  if (first != left.items().end() && second != right.items().end()) {
    return order_of(*first, *second);
  }
  return left.items().size() <=> right.items().size();
}

bool contains(const Value& container, const Value& item) {
  if (container.is(Kind::kString)) return find_first(container.text(), item.text()).has_value();
  if (container.is(Kind::kDict)) return container.members().find(item) != nullptr;
  if (container.is(Kind::kDictKeys) && !is_hashable(item)) item.fail_as_not("a key");
  const Stream next = stream_of(container);
  while (const std::optional<Value> candidate = next()) {
    if (are_equal(*candidate, item)) return true;
  }
  return false;
}

bool compare(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "==") return are_equal(left, right);
  if (symbol == "!=") return !are_equal(left, right);
  if (symbol == "in") return contains(right, left);
  if (symbol == "not in") return !contains(right, left);
  const std::partial_ordering order = order_of(left, right);
  if (std::is_eq(order)) return symbol.ends_with('=');
  return symbol.starts_with('<') ? std::is_lt(order) : std::is_gt(order);
}

bool is_hashable(const Value& value) {
  Budget::spend();
  if (value.is(Kind::kTuple)) return std::ranges::all_of(value.items(), is_hashable);
  return !value.is(Kind::kList) && !value.is(Kind::kDict) && !value.is(Kind::kDictKeys) &&
         !value.is(Kind::kDictItems);
}

std::size_t hash_of(const Value& value) {
  if (!is_hashable(value)) value.fail_as_not("a key");
  if (value.is_number()) return std::hash<double>()(value.number());
  std::size_t hash = 0;
  if (value.is(Kind::kString)) {
    Budget::spend_on_characters(value.text().size());
    for (const Char character : value.text()) {
      hash = mixed(hash, character.code);
    }
  } else if (value.is(Kind::kTuple)) {
    for (const Value& item : value.items()) {
      hash = mixed(hash, hash_of(item));
    }
  }
  return hash;
}

void sort_by_first(CountedVector<Dict::Entry>& pairs, bool is_descending) {
  const auto precedes = [is_descending](const Dict::Entry* left, const Dict::Entry* right) {
    const std::partial_ordering order = order_of(left->first, right->first);
    if (order == std::partial_ordering::unordered) fail("sorting NaN is not supported");
    return is_descending ? std::is_gt(order) : std::is_lt(order);
  };
  // A multiset puts an element after its equals, and is safe when comparing fails.
  std::multiset<const Dict::Entry*, decltype(precedes)> ordered(precedes);
  for (const Dict::Entry& pair : pairs) {
    ordered.insert(&pair);
  }
  CountedVector<Dict::Entry> sorted;
  for (const Dict::Entry* pair : ordered) {
    sorted.push_back(*pair);
  }
  pairs = std::move(sorted);
}

}  // namespace dojo::chat::jinja
