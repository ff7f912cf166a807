// The values of a template, which behave as Python's do. Only namespaces and iterators change.
#pragma once

#include <functional>
#include <map>

#include "apps/chat/jinja/values/text.h"

namespace dojo::chat::jinja {

enum class Kind : std::uint8_t {
  kUndefined,
  kNone,
  kBoolean,
  kInteger,
  kFloat,
  kString,
  // These six have items().
  kList,
  kTuple,
  kRange,
  kDictKeys,
  kDictValues,
  kDictItems,
  kDict,
  kNamespace,
  kIterator,
  kLoop,
  kFunction,
};

class Arguments;
class Dict;
class Loop;
class Value;

using List = CountedVector<Value>;
/// Gives the next item at each call, and then nothing.
using Stream = std::function<std::optional<Value>()>;
using Function = std::function<Value(const Arguments&)>;

class Value {
 public:
  /// Undefined.
  Value() = default;
  /// Remembers the name that was looked for, if that is a string.
  static Value undefined(const Value& name);
  static Value none() { return Value(Kind::kNone); }
  static Value boolean(bool truth);
  static Value integer(std::int64_t number);
  static Value real(double number);
  static Value string(Text text);
  static Value string(TextView text) { return string(copy_of(text)); }
  static Value string(std::string_view utf8) { return string(decode(utf8)); }
  static Value list(List items, Kind kind = Kind::kList);
  static Value tuple(List items) { return list(std::move(items), Kind::kTuple); }
  static Value dict(Dict members);
  /// Does not own the members, since namespaces can hold one another.
  static Value name_space(Dict& members);
  /// `held_depth` is that of the deepest value that the closure holds.
  static Value iterator(Stream next, int held_depth);
  static Value function(Function body, int held_depth = 0);
  static Value loop(std::shared_ptr<Loop> state);

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_whole() const { return is(Kind::kBoolean) || is(Kind::kInteger); }
  bool is_number() const { return is_whole() || is(Kind::kFloat); }
  bool has_items() const { return kind_ >= Kind::kList && kind_ <= Kind::kDictItems; }
  /// Whether it has items at numbered positions.
  bool is_sequence() const { return kind_ >= Kind::kString && kind_ <= Kind::kRange; }
  bool is_true() const;
  /// Of nesting, which is limited so that recursion over a value is safe.
  int depth() const { return depth_; }

  /// Whether any of it is. If so, the digits, quotes and brackets that it prints as are data.
  bool is_from_data() const { return is_from_data_; }
  /// Leaves the marks of a string's characters alone.
  Value marked(bool is_from_data) const;
  /// Whether it is a string from the filter `safe`, which escapes HTML in what is added to it.
  bool is_markup() const { return is_markup_; }
  Value as_markup(bool is_markup = true) const;

  /// These fail if the value is of another kind.
  std::int64_t whole() const;
  double number() const;
  TextView text() const;
  const List& items() const;
  const Dict& members() const;
  Dict& namespace_members() const;
  Loop& loop_state() const;
  std::optional<Value> next() const;
  Value call(const Arguments& arguments) const;

  /// Of two strings. Adding to a string again and again takes linear time in all.
  Value followed_by(const Value& more) const;
  bool is_same_object(const Value& other) const { return object_ == other.object_; }

  /// As `a string`, or `undefined 'name'`.
  std::string description() const;
  [[noreturn]] void fail_as_not(std::string_view wanted) const;

 private:
  explicit Value(Kind kind, std::shared_ptr<void> object = nullptr)
      : kind_(kind), object_(std::move(object)) {}
  void hold_depth(int depth);
  void hold(const Value& part);
  template <class T>
  T& object(bool is_right_kind, std::string_view wanted) const;

  Kind kind_ = Kind::kUndefined;
  bool is_from_data_ = false;
  bool is_markup_ = false;
  /// Whether followed_by made the string's buffer, which no other thread can then have.
  bool is_growable_ = false;
  int depth_ = 0;
  /// An integer, the bits of a float, or how much of its buffer a string is.
  std::int64_t word_ = 0;
  std::shared_ptr<void> object_;
};

/// Keeps the order of insertion.
class Dict {
 public:
  using Entry = std::pair<Value, Value>;

  const Value* find(const Value& key) const;
  void set(const Value& key, Value value);
  const CountedVector<Entry>& entries() const { return entries_; }

 private:
  std::optional<std::size_t> position_of(const Value& key, std::size_t hash) const;

  CountedVector<Entry> entries_;
  std::multimap<std::size_t, std::size_t, std::less<>,
                CountingAllocator<std::pair<const std::size_t, std::size_t>>>
      positions_by_hash_;
};

[[noreturn]] void fail_as_too_large();

}  // namespace dojo::chat::jinja
