#include "backend/lower/pairs.h"

#include "backend/lower/memory.h"

namespace dojo::lowering {

bool writes_pairs(const Assign& even, const Assign& odd, const Scope& scope) {
  Access next = even.target;
  if (scope.lanes() == 1 || scope.mask() || next.subscripts.empty() ||
      next.subscripts.back() != 0 || even.target.checked || odd.target.checked)
    return false;
  next.subscripts.back() = 1;
  const Storage& storage = scope.context().storage.at(next.buffer);
  const bool reads_even = any_expr(odd.value, [&](const Expr& part) {
    const auto* read = part.as<Load>();
    return read && read->access.buffer == next.buffer && read->access.subscripts.back() != 1;
  });
  if (next != odd.target || reads_even || storage.per_lane ||
      (storage.type != Type::F32 && storage.type != Type::F64))
    return false;
  const Index offset = offset_of(even.target, scope);
  return !reads_data(offset) && stride_of(offset, scope.group->index) == Index(2);
}

void store_pairs(const Access& even_target, const code::Value& even, const code::Value& odd,
                 const Scope& scope) {
  const int lanes = scope.lanes();
  const Place place = place_of(even_target, scope);
  for (int half = 0; half < 2; ++half) {
    std::vector<int> order;
    order.reserve(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      order.push_back((((half * lanes) + lane) / 2) + (lane % 2 * lanes));
    }
    const code::Value pairs = code::call(code::Primitive::Shuffle, even->type, {even, odd}, order);
    scope.frame->add(code::effect(code::Primitive::Store, {place.pointer(half * lanes), pairs}));
  }
  scope.frame->forget({even_target.buffer});
}

}  // namespace dojo::lowering
