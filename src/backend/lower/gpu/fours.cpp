#include "backend/lower/gpu/fours.h"

#include <algorithm>

#include "backend/lower/memory.h"
#include "backend/lower/values.h"

namespace dojo::lowering {
namespace {

constexpr int kFour = 4;

bool may_join_others(const Access& access, const Scope& scope) {
  const Storage& storage = scope.context().storage.at(access.buffer);
  return storage.type == Type::F32 && storage.space != Space::Private && !access.checked &&
         !access.subscripts.empty() && std::ranges::none_of(access.subscripts, reads_data);
}

/// Shared memory is aligned, so there the offset decides. A caller's array is tested as it is used.
std::optional<code::Value> address_of_four(const Access& first, const Scope& scope) {
  const Index offset = offset_of(first, scope);
  const auto keeps_alignment = [](const Term& term) { return term.coefficient % kFour == 0; };
  const bool is_shared = scope.context().storage.at(first.buffer).space == Space::Shared;
  if (offset.constant_term() % kFour != 0) return std::nullopt;
  if (is_shared && !std::ranges::all_of(offset.terms(), keeps_alignment)) return std::nullopt;
  return code::make({Type::F32}, code::Address{first.buffer, Type::F32, offset});
}

std::vector<int> alignment_of(const Access& access, const Scope& scope) {
  return {scope.context().storage.at(access.buffer).space == Space::Shared ? 1 : 0};
}

using Reads = std::map<std::pair<std::string, Index>, Expr>;

void collect_certain_reads(const Expr& expr, const Scope& scope, Reads& reads) {
  if (const auto* read = expr.as<Load>()) {
    if (may_join_others(read->access, scope) && !recall_scalar(expr, scope)) {
      reads.emplace(std::pair(read->access.buffer, offset_of(read->access, scope)), expr);
    }
  } else if (const auto* apply = expr.as<Apply>(); apply && guard_of_operand(apply->op, 1)) {
    collect_certain_reads(apply->operands[0], scope, reads);
  } else {
    for_each_child(
        expr, [&](const Expr& child) { collect_certain_reads(child, scope, reads); },
        [](const Index&) {});
  }
}

}  // namespace

void preload_fours(std::span<const Stmt> copies, const Scope& scope) {
  Reads reads;
  for (const Stmt& copy : copies) {
    const Assign& statement = *copy.as<Assign>();
    if (!statement.target.checked) collect_certain_reads(statement.value, scope, reads);
  }
  for (const auto& [place, first] : reads) {
    std::vector<Expr> four;
    while (std::ssize(four) < kFour &&
           reads.contains({place.first, place.second + std::ssize(four)})) {
      four.push_back(reads.at({place.first, place.second + std::ssize(four)}));
    }
    const Access& access = first.as<Load>()->access;
    const auto address = std::ssize(four) == kFour ? address_of_four(access, scope) : std::nullopt;
    if (!address) continue;
    const code::Value all = scope.frame->bind(code::call(
        code::Primitive::LoadFour, {Type::F32, kFour}, {*address}, alignment_of(access, scope)));
    for (int lane = 0; lane < kFour; ++lane) {
      remember_scalar(four[lane],
                      code::call(code::Primitive::Lane, {Type::F32}, {all, code::index(lane)}),
                      scope);
    }
  }
}

bool store_four(std::span<const Stmt> copies, const Scope& scope) {
  if (copies.size() < kFour) return false;
  const Access& first = copies.front().as<Assign>()->target;
  for (int lane = 0; lane < kFour; ++lane) {
    const Assign& copy = *copies[lane].as<Assign>();
    if (copy.accumulate || copy.target.buffer != first.buffer ||
        !may_join_others(copy.target, scope) ||
        offset_of(copy.target, scope) != offset_of(first, scope) + lane) {
      return false;
    }
  }
  const auto address = address_of_four(first, scope);
  if (!address) return false;
  std::vector<code::Value> operands{*address};
  for (const Stmt& copy : copies.first(kFour)) {
    operands.push_back(scope.frame->bind(value(copy.as<Assign>()->value, scope)));
  }
  scope.frame->add({code::Effect{
      code::call(code::Primitive::StoreFour, {}, operands, alignment_of(first, scope))}});
  scope.frame->forget({first.buffer});
  return true;
}

}  // namespace dojo::lowering
