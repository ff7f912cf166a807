#include "backend/lower/units.h"

#include <algorithm>

#include "backend/lower/memory.h"
#include "backend/lower/values.h"
#include "core/analysis/tensorised.h"

namespace dojo::lowering {
namespace {

/// Groups of terms are remembered under register numbers from this one down, which no element has.
constexpr int kFirstRegisterOfTerms = -16;

bool lies_in_groups(const Expr& element, const Range& terms, const Scope& scope) {
  if (!element.as<Load>()) return false;
  const Access& access = element.as<Load>()->access;
  if (access.checked || access.subscripts.empty()) return false;
  const Index offset = offset_of(access, scope);
  if (reads_data(offset) || stride_of(offset, terms.name) != 1) return false;
  return !scope.varies(element) || stride_of(offset, scope.group->index) == terms.extent();
}

code::Value groups_of(const Expr& element, const Range& terms, const Scope& scope) {
  const Expr first = substitute(element, {{terms.name, terms.start}});
  const bool varies = scope.varies(first);
  const auto count = static_cast<int>(terms.extent().constant_term());
  const Frame::Key key{element, kFirstRegisterOfTerms - (varies ? scope.register_number : 0), {}};
  if (code::Value known = scope.frame->recall(key)) return known;
  const code::Value groups = code::call(
      code::Primitive::LoadTerms, {Type::I32, varies ? scope.lanes() : 1},
      {place_of(first.as<Load>()->access, scope).pointer(), varies ? scope.mask() : nullptr},
      {count});
  return scope.frame->remember(key, code::splat(groups, scope.lanes()));
}

}  // namespace

bool suits_unit(const Loop& loop, const Setting& setting) {
  if (loop.marks.unit.empty() || !setting.group || !setting.guards.empty()) return false;
  const MatrixUnit& unit = *unit_named(loop.marks.unit);
  const Scope scope = setting.scope(0);
  return std::ranges::all_of(loop.body, [&](const Stmt& stmt) {
    if (stmt.as<Prefetch>()) return true;
    // Interleaving may have put a test around it.
    const auto* sum = stmt.as<Assign>();
    const auto operands = sum ? operands_for(unit, sum->value) : std::nullopt;
    return operands && !sum->target.checked && varies(sum->target, scope) &&
           lies_in_groups(operands->first, loop.range, scope) &&
           lies_in_groups(operands->second, loop.range, scope);
  });
}

void lower_unit_loop(const Loop& loop, const Setting& setting) {
  const MatrixUnit& unit = *unit_named(loop.marks.unit);
  const auto row = static_cast<int>(&unit - unit_table().data());
  Block hints = loop.body;
  std::erase_if(hints, [](const Stmt& stmt) { return !stmt.as<Prefetch>(); });
  lower_block(substitute(hints, {{loop.range.name, loop.range.start}}), setting);
  for (const Stmt& stmt : loop.body) {
    const auto* sum = stmt.as<Assign>();
    for (int number = 0; sum && number < setting.registers(); ++number) {
      const Scope scope = setting.scope(number);
      const auto [first, second] = operands_for(unit, sum->value).value();
      const std::vector<code::Value> operands{groups_of(first, loop.range, scope),
                                              groups_of(second, loop.range, scope),
                                              spread(load(sum->target, unit.sum), scope)};
      store_value(sum->target,
                  code::call(code::Primitive::Unit, {unit.sum, scope.lanes()}, operands, {row}),
                  false, scope);
    }
  }
}

std::size_t count_stored_terms(std::span<const Stmt> copies, const Setting& setting) {
  const Scope scope = setting.scope(0);
  const Access& first = copies.front().as<Assign>()->target;
  const Storage& storage = scope.context().storage.at(first.buffer);
  const std::int64_t count = byte_size(Type::I32) / byte_size(storage.type);
  const auto is_masked = [](const code::Value& mask) { return mask != nullptr; };
  if (count < 2 || std::ssize(copies) < count || is_nibble(storage.type) ||
      storage.type == Type::Bool || storage.per_lane || !storage.variables.empty() ||
      scope.lanes() * byte_size(Type::I32) != scope.context().target.vector_bytes ||
      std::ranges::any_of(setting.group->masks, is_masked)) {
    return 0;
  }
  const Index start = offset_of(first, scope);
  if (reads_data(start) || stride_of(start, scope.group->index) != count) return 0;
  for (std::int64_t term = 0; term < count; ++term) {
    const Assign& copy = *copies[term].as<Assign>();
    if (copy.accumulate || copy.target.checked || copy.target.buffer != first.buffer ||
        offset_of(copy.target, scope) != start + term) {
      return 0;
    }
  }
  return static_cast<std::size_t>(count);
}

void store_terms(std::span<const Stmt> copies, const Scope& scope) {
  const Access& first = copies.front().as<Assign>()->target;
  std::vector<code::Value> operands{place_of(first, scope).pointer()};
  for (const Stmt& copy : copies) {
    operands.push_back(scope.frame->bind(spread(copy.as<Assign>()->value, scope)));
  }
  scope.frame->add(code::effect(code::Primitive::StoreTerms, operands));
  scope.frame->forget({first.buffer});
}

}  // namespace dojo::lowering
