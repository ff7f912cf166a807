#include "backend/lower/scope.h"

#include <algorithm>

namespace dojo::lowering {
namespace {

constexpr std::int64_t kMostStatements = 200'000;

}  // namespace

std::string Context::fresh(const std::string& stem) {
  std::string name;
  do {
    name = fmt::format("{}.{}", stem, next_number[stem]++);
  } while (!names.insert(name).second);
  return name;
}

std::vector<code::Primitive> Context::closing() const {
  std::vector<code::Primitive> primitives;
  if (streams) primitives.push_back(code::Primitive::Fence);
  if (uses_tiles) primitives.push_back(code::Primitive::TileRelease);
  return primitives;
}

Frame Frame::nested() const {
  Frame frame(*context_);
  frame.known_ = known_;
  return frame;
}

void Frame::add(code::Statement statement) {
  if (++context_->statements > kMostStatements) {
    fail("the generated code would have more than {} statements", kMostStatements);
  }
  statements_.push_back(std::move(statement));
}

std::string Frame::let(const std::string& stem, const code::Value& value, bool is_mutable) {
  std::string name = context_->fresh(stem);
  if (is_mutable) context_->mutable_variables.insert(name);
  add({code::Let{name, value, is_mutable}});
  return name;
}

code::Value Frame::bind(const code::Value& value) {
  const auto* variable = std::get_if<code::Variable>(&value->value);
  if (variable && !context_->mutable_variables.contains(variable->name)) return value;
  if (std::holds_alternative<Constant>(value->value)) return value;
  return code::variable(let("t", value), value->type);
}

code::Value Frame::recall(const Key& key) const {
  auto found = known_.find(key);
  if (found == known_.end()) found = known_.find({std::get<0>(key), std::get<1>(key), nullptr});
  return found == known_.end() ? nullptr : found->second.value;
}

code::Value Frame::remember(const Key& key, const code::Value& value) {
  code::Value bound = bind(value);
  known_.insert_or_assign(key, Known{bound, buffers_read(std::get<0>(key))});
  return bound;
}

void Frame::forget(const Names& buffers) {
  std::erase_if(known_,
                [&](const auto& entry) { return intersects(entry.second.buffers, buffers); });
}

code::Value Scope::mask() const {
  if (guard || !group) return guard;
  return group->masks[static_cast<std::size_t>(register_number)];
}

Facts Scope::facts_given(const Expr& condition, bool truth) const {
  // Where no lane runs, a test that reads an array may be skipped, and then its side says nothing.
  if (guard && !buffers_read(condition).empty()) return *facts;
  return facts->given(condition, truth);
}

bool Scope::reads_lanes(const Names& buffers) const {
  return std::ranges::any_of(
      buffers, [&](const std::string& name) { return context().storage.at(name).per_lane; });
}

bool Scope::varies(const Expr& expr) const {
  return group && (depends_on(expr, group->index) || reads_lanes(buffers_read(expr)));
}

bool Scope::varies(const Index& index) const {
  return group && (depends_on(index, group->index) || reads_lanes(buffers_read(index)));
}

}  // namespace dojo::lowering
