#include "apps/chat/jinja/values/value.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "apps/chat/jinja/values/compare.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::chat::jinja {
namespace {

constexpr int kDeepestValue = 100;

struct IteratorState {
  Stream next;
  bool is_running = false;
};

}  // namespace

Value Value::undefined(const Value& name) {
  if (!name.is(Kind::kString)) return {};
  Value value(Kind::kUndefined, name.object_);
  value.word_ = name.word_;
  return value;
}

Value Value::boolean(bool truth) {
  Value value(Kind::kBoolean);
  value.word_ = truth;
  return value;
}

Value Value::integer(std::int64_t number) {
  Value value(Kind::kInteger);
  value.word_ = number;
  return value;
}

Value Value::real(double number) {
  Value value(Kind::kFloat);
  value.word_ = std::bit_cast<std::int64_t>(number);
  return value;
}

Value Value::string(Text text) {
  Value value(Kind::kString);
  value.word_ = std::ssize(text);
  value.is_from_data_ = has_data(text);
  value.object_ = make_counted<Text>(std::move(text));
  return value;
}

Value Value::list(List items, Kind kind) {
  Value value(kind);
  for (const Value& item : items) {
    value.hold(item);
  }
  value.object_ = make_counted<List>(std::move(items));
  return value;
}

Value Value::dict(Dict members) {
  Value value(Kind::kDict);
  for (const auto& [key, member] : members.entries()) {
    value.hold(key);
    value.hold(member);
  }
  value.object_ = make_counted<Dict>(std::move(members));
  return value;
}

Value Value::name_space(Dict& members) {
  return Value(Kind::kNamespace, std::shared_ptr<void>(std::shared_ptr<void>(), &members));
}

Value Value::iterator(Stream next, int held_depth) {
  Value value(Kind::kIterator, make_counted<IteratorState>(IteratorState{std::move(next)}));
  value.hold_depth(held_depth);
  return value;
}

Value Value::function(Function body, int held_depth) {
  Value value(Kind::kFunction, make_counted<Function>(std::move(body)));
  value.hold_depth(held_depth);
  return value;
}

Value Value::loop(std::shared_ptr<Loop> state) { return Value(Kind::kLoop, std::move(state)); }

void Value::hold_depth(int depth) {
  if (depth >= kDeepestValue) {
    fail("a value is nested beyond the limit of {} levels", kDeepestValue);
  }
  depth_ = std::max(depth_, depth + 1);
}

void Value::hold(const Value& part) {
  hold_depth(part.depth_);
  is_from_data_ |= part.is_from_data_;
}

bool Value::is_true() const {
  if (is(Kind::kUndefined) || is(Kind::kNone)) return false;
  if (is_whole() || is(Kind::kString)) return word_ != 0;
  if (is(Kind::kFloat)) return number() != 0;
  if (has_items()) return !items().empty();
  return !is(Kind::kDict) || !members().entries().empty();
}

Value Value::marked(bool is_from_data) const {
  Value value = *this;
  value.is_from_data_ |= is_from_data;
  return value;
}

Value Value::as_markup(bool is_markup) const {
  Value value = *this;
  value.is_markup_ = is_markup;
  return value;
}

template <class T>
T& Value::object(bool is_right_kind, std::string_view wanted) const {
  if (!is_right_kind) fail_as_not(wanted);
  return *static_cast<T*>(object_.get());
}

std::int64_t Value::whole() const {
  if (!is_whole()) fail_as_not("an integer");
  return word_;
}

double Value::number() const {
  if (!is_number()) fail_as_not("a number");
  return is_whole() ? static_cast<double>(word_) : std::bit_cast<double>(word_);
}

TextView Value::text() const {
  return {object<Text>(is(Kind::kString), "a string").data(), static_cast<std::size_t>(word_)};
}

const List& Value::items() const { return object<List>(has_items(), "a list"); }
const Dict& Value::members() const { return object<Dict>(is(Kind::kDict), "a dict"); }
Dict& Value::namespace_members() const { return object<Dict>(is(Kind::kNamespace), "a namespace"); }
Loop& Value::loop_state() const { return object<Loop>(is(Kind::kLoop), "a loop"); }

std::optional<Value> Value::next() const {
  const Budget::Level level;
  auto& state = object<IteratorState>(is(Kind::kIterator), "an iterator");
  if (std::exchange(state.is_running, true)) fail("an iterator reads from itself");
  std::optional<Value> item = state.next();
  state.is_running = false;
  return item;
}

Value Value::call(const Arguments& arguments) const {
  return object<Function>(is(Kind::kFunction), "a function")(arguments);
}

Value Value::followed_by(const Value& more) const {
  const TextView start = text();
  const TextView end = more.text();
  const std::size_t length = start.size() + end.size();
  Text* buffer = static_cast<Text*>(object_.get());
  Value sum = as_markup(false).marked(more.is_from_data_);
  // Those who share the buffer see only its start, which stays as and where it is.
  if (!is_growable_ || buffer->size() != start.size() || buffer->capacity() < length) {
    sum.object_ = make_counted<Text>();
    buffer = static_cast<Text*>(sum.object_.get());
    buffer->reserve(length + length / 2);
    buffer->assign(start.begin(), start.end());
  }
  Budget::spend_on_characters(end.size());
  buffer->resize(length);
  std::copy(end.begin(), end.end(), buffer->data() + start.size());
  sum.is_growable_ = true;
  sum.word_ = static_cast<std::int64_t>(length);
  return sum;
}

std::string Value::description() const {
  switch (kind_) {
    case Kind::kUndefined: {
      if (!object_) return "an undefined value";
      const TextView name(static_cast<Text*>(object_.get())->data(), word_);
      return "undefined " + in_quotes(encode(name));
    }
    case Kind::kNone: return "none";
    case Kind::kBoolean: return "a boolean";
    case Kind::kInteger: return "an integer";
    case Kind::kFloat: return "a float";
    case Kind::kString: return "a string";
    case Kind::kList: return "a list";
    case Kind::kTuple: return "a tuple";
    case Kind::kRange: return "a range";
    case Kind::kDictKeys: return "a dict's keys";
    case Kind::kDictValues: return "a dict's values";
    case Kind::kDictItems: return "a dict's items";
    case Kind::kDict: return "a dict";
    case Kind::kNamespace: return "a namespace";
    case Kind::kIterator: return "an iterator";
    case Kind::kLoop: return "a loop";
    case Kind::kFunction: return "a function";
  }
  internal_error("a value of no kind");
}

void Value::fail_as_not(std::string_view wanted) const {
  fail("expected {}, not {}", wanted, description());
}

std::optional<std::size_t> Dict::position_of(const Value& key, std::size_t hash) const {
  const auto [first, last] = positions_by_hash_.equal_range(hash);
  for (auto candidate = first; candidate != last; ++candidate) {
    if (are_equal(entries_[candidate->second].first, key)) return candidate->second;
  }
  return std::nullopt;
}

const Value* Dict::find(const Value& key) const {
  const std::optional<std::size_t> position = position_of(key, hash_of(key));
  return position ? &entries_[*position].second : nullptr;
}

void Dict::set(const Value& key, Value value) {
  const std::size_t hash = hash_of(key);
  if (const std::optional<std::size_t> position = position_of(key, hash)) {
    entries_[*position].second = std::move(value);
    return;
  }
  entries_.emplace_back(key, std::move(value));
  positions_by_hash_.emplace(hash, entries_.size() - 1);
}

void fail_as_too_large() { fail("integers beyond 64 bits are not supported"); }

}  // namespace dojo::chat::jinja
