// Going through a value's items, and the `loop` of a `for`.
#pragma once

#include "apps/chat/jinja/values/value.h"

namespace dojo::chat::jinja {

bool is_iterable(const Value& value);
std::int64_t length_of(const Value& value);
/// A string's characters, a dict's keys, and nothing for what is undefined. An iterator is used up.
Stream stream_of(const Value& value);
List list_of(const Value& value);
/// Fails unless there are that many.
List unpacked(const Value& value, std::size_t count);
/// As tuples of a key and a value.
List pairs_of(const Dict& dict);

/// Reads ahead only when asked to, since a loop's condition may depend on what its body sets.
class Loop {
 public:
  explicit Loop(Stream source) : source_(std::move(source)) {}

  std::optional<Value> advance();
  /// Lets go of the items and the source, which may lead back to the loop.
  void close();

  std::int64_t index() const { return index_; }
  std::int64_t length();
  /// The item that far from the current one.
  std::optional<Value> neighbour(std::int64_t offset);

 private:
  void read_up_to(std::int64_t count);

  Stream source_;
  List items_;
  std::int64_t index_ = -1;
  bool is_exhausted_ = false;
  bool is_reading_ = false;
};

}  // namespace dojo::chat::jinja
