#include "tune/expert/by_channel.h"

#include <algorithm>
#include <cmath>

#include "tune/expert/loops.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// Null unless the nest is such a convolution.
const Operand* image_of(const Nest& nest) {
  const std::vector<const Nest*> free = free_loops(nest);
  const Nest& terms = *spine_of(nest).back();
  if (free.size() < 2 || !nest.is_likely || terms.unit || !terms.inner.empty()) return nullptr;
  const std::string& channel = free.back()->name;
  const auto is_image = [&](const Operand& operand) {
    return operand.is_window && operand.stride(channel) == 1 && !operand.is_guarded;
  };
  const auto is_by_channel = [&](const Operand& operand) {
    return is_panel(operand, terms, channel);
  };
  const auto image = std::ranges::find_if(terms.operands, is_image);
  const bool suits = terms.operands.size() == 2 && image != terms.operands.end() &&
                     std::ranges::all_of(terms.operands, is_by_channel);
  return suits ? &*image : nullptr;
}

void turn_filter(Player& player, const Nest& nest, const Operand& filter) {
  const std::string& channel = free_loops(nest).back()->name;
  if (!filter.is_steady || !(std::abs(filter.stride(channel)) > 1)) return;
  Words dimensions = names_of(spine_of(nest));
  std::erase_if(dimensions,
                [&](const std::string& loop) { return !filter.uses(loop) || loop == channel; });
  dimensions.push_back(channel);
  const std::string& sum = spine_of(nest).back()->accumulating;
  for (const Packed& copy :
       player.play(moves::pack_reads(sum, filter.buffer, nest.name, dimensions))) {
    if (!player.attempt(moves::bake(copy.buffer))) schedule_nest(player, copy.loops.front());
  }
}

/// One vector of channels goes over the whole image. The rows that windows share then stay in the
/// first cache, and a row of results in registers shares each load among its taps.
void take_channels_first(Player& player, const Nest& nest) {
  const std::vector<const Nest*> free = free_loops(nest);
  const Nest& columns = *free[free.size() - 2];
  const int most = (player.target().vector_registers / 2) - 2;
  const int rule = static_cast<int>(std::ceil(columns.extent / std::ceil(columns.extent / most)));
  const auto copies = player.choose_number("columns " + nest.name, rule, {rule / 2});
  const Words present = names_of(free);
  Words order = present;
  const std::ptrdiff_t sliding = std::min<std::ptrdiff_t>(std::ssize(order) - 1, 2);
  std::rotate(order.end() - 1 - sliding, order.end() - 1, order.end());
  reorder_loops(player, present, order);
  Shape shape{free.back()->name, 1, lanes_of(player, nest.name)};
  if (copies > 1) shape.interleaved = {{columns.name, static_cast<int>(copies)}};
  mark_shape(player, shape);
}

}  // namespace

bool schedule_by_channel(Player& player, const Nest& nest) {
  const Operand* image = image_of(nest);
  if (image == nullptr) return false;
  for (const Operand& operand : spine_of(nest).back()->operands) {
    if (&operand != image) player.attempt_all([&] { turn_filter(player, nest, operand); });
  }
  // A narrower vector would leave the rest of each cache line for a later pass.
  const Target& target = player.target();
  const bool rule = image->bytes <= static_cast<double>(target.l2_bytes) &&
                    target.vector_bytes >= target.cache_line_bytes &&
                    free_loops(nest).back()->extent >= lanes_of(player, nest.name) * target.threads;
  return player.choose_whether("channels_first " + nest.name, rule, 1.2) &&
         player.attempt_all([&] { take_channels_first(player, nest); });
}

}  // namespace dojo::expert
