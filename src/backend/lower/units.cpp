#include "backend/lower/units.h"

#include <algorithm>

#include "backend/lower/memory.h"
#include "backend/lower/values.h"
#include "core/analysis/tensorised.h"

namespace dojo::lowering {
namespace {

/// Groups of terms are remembered under register numbers from this one down, which no element has.
constexpr int kFirstRegisterOfTerms = -16;

/// Which half of each byte holds the terms, if that is known.
std::optional<int> half_of(const Index& offset) {
  const std::optional<std::int64_t> half = floor_mod(offset, 2).as_constant();
  return half ? std::optional(static_cast<int>(*half)) : std::nullopt;
}

/// Terms of 4 bits lie in the same half of neighbouring bytes.
bool lies_in_groups(const Expr& element, const Range& terms, const Scope& scope) {
  if (!element.as<Load>()) return false;
  const Access& access = element.as<Load>()->access;
  if (access.checked || access.subscripts.empty()) return false;
  const Index offset = offset_of(access, scope);
  const int step = is_nibble(element.as<Load>()->stored) ? 2 : 1;
  if (reads_data(offset) || stride_of(offset, terms.name) != step) return false;
  if (step > 1 && !half_of(offset)) return false;
  return !scope.varies(element) || stride_of(offset, scope.group->index) == terms.extent() * step;
}

code::Value groups_of(const Expr& element, const Range& terms, const Scope& scope) {
  const Expr first = substitute(element, {{terms.name, terms.start}});
  const bool varies = scope.varies(first);
  const auto count = static_cast<int>(terms.extent().constant_term());
  const Frame::Key key{element, kFirstRegisterOfTerms - (varies ? scope.register_number : 0), {}};
  if (code::Value known = scope.frame->recall(key)) return known;
  const Load& stored = *first.as<Load>();
  const bool is_nibbles = is_nibble(stored.stored);
  const code::Value groups =
      code::call(is_nibbles ? code::Primitive::LoadNibbles : code::Primitive::LoadTerms,
                 {Type::I32, varies ? scope.lanes() : 1},
                 {place_of(stored.access, scope).pointer(), varies ? scope.mask() : nullptr},
                 {is_nibbles ? *half_of(offset_of(stored.access, scope)) : count});
  return scope.frame->remember(key, code::splat(groups, scope.lanes()));
}

std::vector<Access> sums_of(const Loop& loop) {
  std::vector<Access> sums;
  for (const Stmt& stmt : loop.body) {
    if (const auto* sum = stmt.as<Assign>()) sums.push_back(sum->target);
  }
  return sums;
}

/// Lowers steps of one unit that add to the same sums.
class UnitSteps {
 public:
  UnitSteps(const MatrixUnit& unit, const Setting& setting)
      : unit_(unit), row_(static_cast<int>(&unit - unit_table().data())), setting_(setting) {}

  void add(const Loop& loop) {
    Block hints = loop.body;
    std::erase_if(hints, [](const Stmt& stmt) { return !stmt.as<Prefetch>(); });
    lower_block(substitute(hints, {{loop.range.name, loop.range.start}}), setting_);
    std::size_t position = 0;
    for (const Stmt& stmt : loop.body) {
      const auto* sum = stmt.as<Assign>();
      for (int number = 0; sum && number < setting_.registers(); ++number) {
        add_product(*sum, loop.range, setting_.scope(number), position++);
      }
    }
  }

  void finish(const std::vector<Access>& sums) {
    for (std::size_t position = 0; position < halves_.size(); ++position) {
      const Access& sum = sums[position / setting_.registers()];
      const Scope scope = setting_.scope(static_cast<int>(position) % setting_.registers());
      const code::Value joined =
          code::call(code::Primitive::JoinHalves, {unit_.sum, scope.lanes()}, {halves_[position]});
      const code::Value so_far = spread(load(sum, unit_.sum), scope);
      store_value(sum, code::compute(Op::Add, {so_far, joined}), false, scope);
    }
  }

 private:
  void add_product(const Assign& sum, const Range& terms, const Scope& scope,
                   std::size_t position) {
    const auto [first, second] = operands_for(unit_, sum.value).value();
    std::vector<code::Value> operands{groups_of(first, terms, scope),
                                      groups_of(second, terms, scope)};
    const code::ValueType type{unit_.sum, scope.lanes()};
    if (unit_.steps_in_halves == 0) {
      operands.push_back(spread(load(sum.target, unit_.sum), scope));
      store_value(sum.target, code::call(code::Primitive::Unit, type, operands, {row_}), false,
                  scope);
      return;
    }
    if (position < halves_.size()) operands.push_back(halves_[position]);
    halves_.resize(std::max(halves_.size(), position + 1));
    halves_[position] =
        scope.frame->bind(code::call(code::Primitive::UnitInHalves, type, operands, {row_}));
  }

  const MatrixUnit& unit_;
  int row_;
  const Setting& setting_;
  /// For each sum and register, what has yet to be added to it.
  std::vector<code::Value> halves_;
};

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

std::size_t lower_unit_loops(std::span<const Stmt> loops, const Setting& setting) {
  const Loop& first = *loops.front().as<Loop>();
  const MatrixUnit& unit = *unit_named(first.marks.unit);
  const std::vector<Access> sums = sums_of(first);
  const auto continues = [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    return loop && loop->marks == first.marks && suits_unit(*loop, setting) &&
           sums_of(*loop) == sums;
  };
  const std::size_t most = std::min<std::size_t>(loops.size(), unit.steps_in_halves);
  UnitSteps steps(unit, setting);
  steps.add(first);
  std::size_t count = 1;
  for (; count < most && continues(loops[count]); ++count) {
    steps.add(*loops[count].as<Loop>());
  }
  steps.finish(sums);
  return count;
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
