#include "apps/chat/jinja/values/iterate.h"

#include <limits>
#include <utility>

#include "support/error.h"

namespace dojo::chat::jinja {

bool is_iterable(const Value& value) {
  return value.is_sequence() || value.has_items() || value.is(Kind::kUndefined) ||
         value.is(Kind::kDict) || value.is(Kind::kIterator) || value.is(Kind::kLoop);
}

std::int64_t length_of(const Value& value) {
  if (value.is(Kind::kUndefined)) return 0;
  if (value.is(Kind::kString)) return std::ssize(value.text());
  if (value.is(Kind::kDict)) return std::ssize(value.members().entries());
  if (value.is(Kind::kLoop)) return value.loop_state().length();
  if (!value.has_items()) fail("{} has no length", value.description());
  return std::ssize(value.items());
}

Stream stream_of(const Value& value) {
  if (!is_iterable(value)) value.fail_as_not("something to loop over");
  if (value.is(Kind::kLoop)) fail("looping over 'loop' is not supported");
  if (value.is(Kind::kIterator)) return [value] { return value.next(); };
  const auto count = static_cast<std::size_t>(length_of(value));
  return [value, count, next = std::size_t{0}]() mutable -> std::optional<Value> {
    Budget::spend();
    if (next == count) return std::nullopt;
    const std::size_t position = next++;
    if (value.is(Kind::kString)) return Value::string(value.text().subspan(position, 1));
    if (value.is(Kind::kDict)) return value.members().entries()[position].first;
    return value.items()[position];
  };
}

List list_of(const Value& value) {
  if (value.has_items()) return value.items();
  List items;
  const Stream next = stream_of(value);
  while (std::optional<Value> item = next()) {
    items.push_back(std::move(*item));
  }
  return items;
}

List unpacked(const Value& value, std::size_t count) {
  List items = list_of(value);
  if (items.size() != count) fail("expected {} values to unpack, not {}", count, items.size());
  return items;
}

List pairs_of(const Dict& dict) {
  List pairs;
  for (const auto& [key, member] : dict.entries()) {
    pairs.push_back(Value::tuple({key, member}));
  }
  return pairs;
}

std::optional<Value> Loop::advance() {
  ++index_;
  return neighbour(0);
}

void Loop::close() {
  source_ = nullptr;
  items_.clear();
}

std::int64_t Loop::length() {
  read_up_to(std::numeric_limits<std::int64_t>::max());
  return std::ssize(items_);
}

std::optional<Value> Loop::neighbour(std::int64_t offset) {
  const std::int64_t position = index_ + offset;
  read_up_to(position + 1);
  if (position < 0 || position >= std::ssize(items_)) return std::nullopt;
  return items_[static_cast<std::size_t>(position)];
}

void Loop::read_up_to(std::int64_t count) {
  if (!source_) fail("using 'loop' after its loop has ended is not supported");
  if (std::exchange(is_reading_, true)) fail("a loop's condition reads from that loop");
  while (!is_exhausted_ && std::ssize(items_) < count) {
    std::optional<Value> item = source_();
    is_exhausted_ = !item;
    if (item) items_.push_back(std::move(*item));
  }
  is_reading_ = false;
}

}  // namespace dojo::chat::jinja
