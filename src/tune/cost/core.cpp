#include "tune/cost/core.h"

#include <algorithm>
#include <cmath>

#include "tune/cost/instructions.h"

namespace dojo::cost {
namespace {

// In cycles, beyond the target's own costs.
/// A longer body must be decoded again in each step.
constexpr double kDecodedInstructions = 3000;
constexpr double kDecoding = 1.4;
/// Without masks in hardware, a partial load or store goes lane by lane.
constexpr double kEmulatedMask = 4;
constexpr double kScratchRegisters = 1;

double copies_of(LoopSet loops, const Tile& tile) {
  double copies = 1;
  for (std::size_t depth = 0; depth < tile.copies.size(); ++depth) {
    if ((loops & loop_at(depth)) != 0) copies *= tile.copies[depth];
  }
  return copies;
}

double spilled_registers(const Body& body, const Tile& tile, const Target& target) {
  double live = kScratchRegisters;
  for (const auto& [name, chain] : body.chains) {
    if (chain.in_register) live += copies_of(chain.varies, tile);
  }
  // Without accumulators, the compiler is free to finish one copy before it starts the next.
  if (body.chains.empty()) return 0;
  double held = 0;
  for (const LoopSet load : body.shared_loads) {
    const double copies = copies_of(load, tile);
    held = held == 0 ? copies : std::min(held, copies);
  }
  return std::max(0.0, live + held - target.vector_registers);
}

double step_cycles(const Body& body, const Tile& tile, const Target& target) {
  const double spills = spilled_registers(body, tile, target);
  Instructions all{.loads = 2 * spills, .stores = 2 * spills};
  for (const Instructions& some : body.instructions) {
    const double copies = copies_of(some.varies, tile);
    all.arithmetic += copies * some.arithmetic;
    all.loads += copies * some.loads;
    all.stores += copies * some.stores;
    all.control += copies * some.control;
  }
  const double count = all.arithmetic + all.loads + all.stores + all.control;
  double latency = 0;
  for (const auto& [name, chain] : body.chains) {
    const double exposed = std::min(1.0, chain.length * count / target.costs.look_ahead);
    latency = std::max(latency, chain.latency * copies_of(chain.queued, tile) * exposed);
  }
  double memory = (all.loads / target.loads_per_cycle) + (all.stores * target.costs.store);
  if (tile.is_masked && !target.has_cheap_masks) memory *= kEmulatedMask;
  const double arithmetic = all.arithmetic / target.operations_per_cycle;
  const double busy = std::max(memory, arithmetic) +
                      (target.costs.imperfect_overlap * std::min(memory, arithmetic)) +
                      (all.control * target.costs.control);
  return std::max(busy, latency) * (count > kDecodedInstructions ? kDecoding : 1);
}

double joining_cycles(const Body& body, const Region& region, const Target& target) {
  const auto depth = region.vector_depth();
  if (!depth) return 0;
  const Region& loop = *region.loops[*depth];
  double cycles = 0;
  for (const auto& [name, chain] : body.chains) {
    if (!chain.is_joined) continue;
    const double registers = std::ceil(loop.group() / loop.lanes);
    for (const auto& [tile, steps] : loop.parent->steps) {
      cycles += steps * copies_of(chain.varies, tile) * (target.costs.joining_lanes + registers);
    }
  }
  return cycles;
}

}  // namespace

double core_cycles(const Region& region, const std::vector<Reference>& references,
                   const Outline& outline, const Target& target) {
  if (region.all_steps == 0) return region.entries;
  const Body body = body_of(region, references, outline, target);
  double cycles = joining_cycles(body, region, target);
  for (const auto& [tile, steps] : region.steps) {
    cycles += steps * step_cycles(body, tile, target);
  }
  // A loop of one step is no loop in the C compiler's hands.
  if (region.loop && region.all_steps > region.entries) {
    cycles += (region.entries * target.costs.loop_exit) +
              (region.all_steps * target.costs.loop_step / region.loop->marks.unroll);
  }
  return cycles;
}

}  // namespace dojo::cost
