#include "expert/traffic.h"

#include <algorithm>

#include "analysis/uses.h"
#include "expert/knob.h"

namespace dojo::expert {
namespace {

double footprint(const Player& player) {
  double bytes = 0;
  for (const Parameter& parameter : player.program().parameters) {
    const auto is_guess = [&](const Index& dimension) { return player.is_guess(dimension); };
    if (parameter.role != Role::Size && std::ranges::none_of(parameter.buffer.shape, is_guess)) {
      bytes += player.likely_bytes(parameter.buffer.name);
    }
  }
  return bytes;
}

void stream_results(Player& player) {
  const Program program = player.program();
  const Target& target = player.target();
  if (!target.has_streaming_stores || footprint(player) < 0.75 * static_cast<double>(target.l3_bytes)) return;
  const Names read = buffers_read(program.body);
  for (const Use& use : uses_in(program.body)) {
    const std::string& buffer = use.access.buffer;
    if (use.writes && program.parameter(buffer) && !read.contains(buffer) &&
        player.likely_bytes(buffer) > 4.0 * static_cast<double>(target.l2_bytes)) {
      player.attempt("stream", use.stmt.as<Assign>()->name);
    }
  }
}

}  // namespace

void manage_traffic(Player& player) { if (knob("STREAM", 1)) stream_results(player); }

}  // namespace dojo::expert
