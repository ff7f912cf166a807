// Equality, order and membership.
#pragma once

#include "apps/chat/jinja/values/value.h"

namespace dojo::chat::jinja {

bool are_equal(const Value& left, const Value& right);
/// Fails for kinds that have no order.
std::partial_ordering order_of(const Value& left, const Value& right);
bool contains(const Value& container, const Value& item);
/// `symbol` is one of `==`, `!=`, `<`, `<=`, `>`, `>=`, `in` and `not in`.
bool compare(std::string_view symbol, const Value& left, const Value& right);

bool is_hashable(const Value& value);
std::size_t hash_of(const Value& value);

/// Stably, by the first of each pair.
void sort_by_first(CountedVector<Dict::Entry>& pairs, bool is_descending = false);

}  // namespace dojo::chat::jinja
