#include "apps/chat/jinja/builtins/access.h"

#include <algorithm>

#include "apps/chat/jinja/builtins/methods.h"
#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

Value cycle_method(const Value& loop, const Arguments& arguments) {
  if (arguments.positional.empty() || !arguments.keywords.empty()) {
    fail("'cycle' takes one or more values, and no keywords");
  }
  const auto index = static_cast<std::size_t>(loop.loop_state().index());
  return arguments.positional[index % arguments.positional.size()];
}

Value loop_attribute(const Value& subject, const Value& attribute) {
  Loop& loop = subject.loop_state();
  const std::string name = encode(attribute.text());
  if (!loop.neighbour(0)) internal_error("a loop is at no item");
  if (name == "index0") return Value::integer(loop.index());
  if (name == "index") return Value::integer(loop.index() + 1);
  if (name == "first") return Value::boolean(loop.index() == 0);
  if (name == "last") return Value::boolean(!loop.neighbour(1));
  if (name == "length") return Value::integer(loop.length());
  if (name == "revindex") return Value::integer(loop.length() - loop.index());
  if (name == "revindex0") return Value::integer(loop.length() - loop.index() - 1);
  if (name == "previtem") return loop.neighbour(-1).value_or(Value::undefined(attribute));
  if (name == "nextitem") return loop.neighbour(1).value_or(Value::undefined(attribute));
  if (name == "depth") return Value::integer(1);
  if (name == "depth0") return Value::integer(0);
  if (name == "cycle") return bound_method(subject, cycle_method);
  if (name == "changed") fail("'loop.changed' is not supported");
  return Value::undefined(attribute);
}

Value member_of(const Dict& dict, const Value& name) {
  const Value* member = dict.find(name);
  return member ? *member : Value::undefined(name);
}

Value element_at(const Value& sequence, std::int64_t index) {
  const std::int64_t length = length_of(sequence);
  if (index < -length || index >= length) return {};
  const auto position = static_cast<std::size_t>(index < 0 ? index + length : index);
  if (!sequence.is(Kind::kString)) return sequence.items()[position];
  return Value::string(sequence.text().subspan(position, 1)).as_markup(sequence.is_markup());
}

struct SliceBounds {
  std::int64_t start;
  std::int64_t stop;
  std::int64_t step;
};

SliceBounds slice_bounds(std::int64_t length, const Value& start, const Value& stop,
                         const Value& step) {
  const std::int64_t stride = step.is(Kind::kNone) ? 1 : step.whole();
  if (stride == 0) fail("a slice's step is zero");
  const std::int64_t lowest = stride > 0 ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto position = [&](const Value& bound, std::int64_t otherwise) {
    if (bound.is(Kind::kNone)) return otherwise;
    return std::clamp(bound.whole() < 0 ? bound.whole() + length : bound.whole(), lowest, highest);
  };
  return {.start = position(start, stride > 0 ? lowest : highest),
          .stop = position(stop, stride > 0 ? highest : lowest),
          .step = std::clamp(stride, -length - 1, length + 1)};
}

template <class Element>
CountedVector<Element> elements_within(std::span<const Element> elements, SliceBounds bounds) {
  const std::int64_t distance = bounds.stop - bounds.start + bounds.step;
  const std::int64_t count = (distance + (bounds.step > 0 ? -1 : 1)) / bounds.step;
  CountedVector<Element> chosen;
  if (count > 0) chosen.reserve(static_cast<std::size_t>(count));
  for (std::int64_t taken = 0; taken < count; ++taken) {
    chosen.push_back(elements[static_cast<std::size_t>(bounds.start + taken * bounds.step)]);
  }
  return chosen;
}

}  // namespace

Value attribute_of(const Value& subject, const Value& name) {
  if (subject.is(Kind::kUndefined)) subject.fail_as_not("something with attributes");
  if (subject.is(Kind::kLoop)) return loop_attribute(subject, name);
  if (subject.is(Kind::kNamespace)) return member_of(subject.namespace_members(), name);
  if (std::optional<Value> method = method_of(subject, name)) return std::move(*method);
  return subject.is(Kind::kDict) ? member_of(subject.members(), name) : Value::undefined(name);
}

Value item_of(const Value& subject, const Value& key) {
  if (subject.is(Kind::kUndefined)) subject.fail_as_not("something with items");
  if (subject.is_sequence() && key.is_whole()) return element_at(subject, key.whole());
  if (subject.is(Kind::kDict) && is_hashable(key)) {
    if (const Value* member = subject.members().find(key)) return *member;
  }
  return key.is(Kind::kString) ? attribute_of(subject, key) : Value();
}

Value slice_of(const Value& subject, const Value& start, const Value& stop, const Value& step) {
  if (!subject.is_sequence()) subject.fail_as_not("a string or a list to slice");
  const SliceBounds bounds = slice_bounds(length_of(subject), start, stop, step);
  if (subject.is(Kind::kString)) {
    return Value::string(elements_within(subject.text(), bounds)).as_markup(subject.is_markup());
  }
  return Value::list(elements_within<Value>(subject.items(), bounds), subject.kind());
}

}  // namespace dojo::chat::jinja
