#include "tune/expert/roles.h"

#include <algorithm>

namespace dojo::expert {

Roles roles_of(const Nest& nest, const Shape& shape) {
  Roles roles{free_loops(nest), reusing_loops(nest, shape.vector)};
  roles.vector = *std::ranges::find(roles.outer, shape.vector, &Nest::name);
  const std::vector<const Nest*> spine = spine_of(nest);
  roles.terms.assign(spine.begin() + std::ssize(roles.outer), spine.end());
  std::erase_if(roles.outer, [&](const Nest* loop) {
    return loop == roles.vector || std::ranges::count(roles.reusing, loop) > 0;
  });
  const auto gathers = [](const Nest* loop) { return loop->accumulators > 0; };
  const auto last_block = std::find_if(roles.terms.begin(), roles.terms.end() - 1, gathers);
  if (last_block != roles.terms.end() - 1) {
    roles.blocks.assign(roles.terms.begin(), last_block + 1);
    roles.terms.erase(roles.terms.begin(), last_block + 1);
  }
  for (const Operand& operand : spine.back()->operands) {
    if (!is_panel(operand, *spine.back(), shape.vector)) continue;
    const bool is_quantised = is_quantised_panel(operand, *spine.back(), shape.vector);
    const bool widens = shape.packs && (!spine.back()->unit || is_quantised);
    roles.panel_bytes += widens ? std::max(operand.element_bytes, 4) : operand.element_bytes;
    roles.panels_are_windows &= operand.is_window;
    roles.panels_are_constant &= operand.is_constant;
    roles.has_quantised_weights |= is_quantised;
  }
  return roles;
}

}  // namespace dojo::expert
