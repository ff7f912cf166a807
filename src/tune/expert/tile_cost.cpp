#include "tune/expert/tile_cost.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dojo::expert {
namespace {

// In cycles, beyond the target's own costs.
/// The core starts on the next sum while it finishes one of this many terms.
constexpr double kOverlappedTerms = 16;
/// How often a line from beyond L2 comes from memory, and not from L3.
constexpr double kShareFromMemory = 5.0 / 6;
/// Prefetchers and cache sets serve this many rows at once best, and twice as many badly.
constexpr int kBestStreams = 4;
constexpr double kPageBytes = 4096;
constexpr double kPackedVector = 4;
/// A vector from a second cache that is also taking in weights.
constexpr double kBesideFetches = 1;
/// A unit's group of terms that cannot be broadcast as it lies.
constexpr double kAssembledTerms = 4;
constexpr double kNever = std::numeric_limits<double>::infinity();

/// How many iterations of the loops around a statement run in step.
struct InStep {
  /// Of the vector loop; 0 outside it.
  int registers = 0;
  std::map<std::string, int> copies;
  /// The first of the interleaved loops.
  std::string outermost;

  int all_copies() const {
    int product = 1;
    for (const auto& [loop, count] : copies) {
      product *= count;
    }
    return product;
  }
  int tile() const { return std::max(registers, 1) * all_copies(); }
};

class TileCostModel {
 public:
  TileCostModel(const Nest& nest, const Shape& shape, const Target& target)
      : shape_(shape), target_(target), innermost_(*spine_of(nest).back()) {
    reuse_ = trips(reusing_loops(nest, shape.vector));
    for (const SharedLoop& loop : sharing_loops(nest, shape.vector)) {
      reuse_ *= loop.extent;
    }
    const std::vector<const Nest*> free = free_loops(nest);
    const double terms = trips(spine_of(nest)) / trips(free);
    is_dequantised_ahead_ = shape.packs && reuse_ > kThinRows &&
                            std::ranges::any_of(innermost_.operands, [&](const Operand& operand) {
                              return is_quantised_panel(operand, innermost_, shape.vector);
                            });
    panel_elements_ = terms_ = terms;
    for (const Nest* loop : free) {
      if (loop->name != shape.vector) continue;
      panel_elements_ *= loop->extent;
      has_one_group_ = loop->extent <= shape.width();
      has_short_sums_in_long_rows_ =
          terms <= kOverlappedTerms && loop->extent >= target_.costs.float_latency * shape.lanes;
    }
  }

  double cycles(const Nest& loop, InStep step) const {
    const bool is_vector = loop.name == shape_.vector;
    const int size = is_vector ? shape_.width() : shape_.copies_of(loop.name);
    if (!is_vector && size > 1 && step.copies.empty()) step.outermost = loop.name;
    const auto group = [&](double count) {
      if (count <= 0) return 0.0;
      if (is_vector) step.registers = static_cast<int>(std::ceil(count / shape_.lanes));
      if (!is_vector && size > 1) step.copies[loop.name] = static_cast<int>(count);
      return iteration(loop, step);
    };
    const double whole = std::floor(loop.extent / size);
    const double rest = loop.extent - (whole * size);
    double total = target_.costs.loop_exit + (whole > 0 ? whole * group(size) : 0) + group(rest);
    if (is_vector && !loop.is_free) total += target_.costs.joining_lanes * step.all_copies();
    return total;
  }

 private:
  double iteration(const Nest& loop, const InStep& step) const {
    if (registers_needed(loop, step) > target_.vector_registers || is_idly_large(loop, step))
      return kNever;
    double memory = 0;
    for (const Operand& operand : loop.operands) {
      if (is_in_panels(operand, loop)) continue;
      memory += access_cycles(operand, loop, step) * distinct(operand, step);
    }
    const double arithmetic =
        operations_of(loop) * step.tile() * operation() * (target_.has_fma ? 1 : 2);
    const double latency = loop.accumulators > 0 ? target_.costs.float_latency : 0;
    const double overhang = loop.accumulators > 0 ? target_.costs.imperfect_overlap : 1;
    double total = target_.costs.loop_step + std::max({memory, arithmetic, latency}) +
                   (overhang * std::min(memory, arithmetic));
    for (const Nest& inner : loop.inner) {
      total += cycles(inner, step);
    }
    return total;
  }

  double operations_of(const Nest& loop) const {
    return is_dequantised_ahead_ && &loop == &innermost_ ? loop.accumulators : loop.operations;
  }

  /// Whether it is a scale or a zero point that the panels will have taken in.
  bool is_in_panels(const Operand& operand, const Nest& loop) const {
    return is_dequantised_ahead_ && &loop == &innermost_ && operand.is_constant &&
           !operand.uses(loop.name);
  }

  /// Whether it overflows the second cache.
  bool is_far(const Operand& operand) const {
    return operand.bytes > static_cast<double>(target_.l2_bytes);
  }

  bool is_in_lanes(const Operand& operand, const InStep& step) const {
    return step.registers > 0 &&
           (operand.uses(shape_.vector) || operand.private_to.contains(shape_.vector));
  }

  /// How many different values of the operand one step needs.
  int distinct(const Operand& operand, const InStep& step) const {
    int count = is_in_lanes(operand, step) ? step.registers : 1;
    for (const auto& [loop, copies] : step.copies) {
      if (operand.uses(loop) || operand.private_to.contains(loop)) count *= copies;
    }
    return count;
  }

  /// Once it hides the latency, a tile gains only by sharing vectors among its copies.
  bool is_idly_large(const Nest& loop, const InStep& step) const {
    const auto is_shared = [&](const Operand& operand) {
      return is_in_lanes(operand, step) && distinct(operand, step) < step.tile();
    };
    const auto comes_from_afar = [&](const Operand& operand) { return is_far(operand); };
    // The core overlaps short sums by itself, and copies would only break up the stream of reads.
    const bool breaks_stream = has_short_sums_in_long_rows_ && step.all_copies() > 1 &&
                               std::ranges::any_of(loop.operands, comes_from_afar);
    return loop.accumulators > 0 && loop.inner.empty() &&
           (breaks_stream || step.tile() > target_.costs.float_latency / operation()) &&
           std::ranges::none_of(loop.operands, is_shared);
  }

  /// The accumulators, the operands that copies share, and room to work in.
  int registers_needed(const Nest& loop, const InStep& step) const {
    if (loop.accumulators == 0 || !loop.inner.empty() || step.tile() == 1) return 0;
    int needed = (loop.accumulators * step.tile()) + (target_.has_fma ? 1 : 2);
    if (loop.unit && target_.has_fma) needed += loop.unit->scratch_registers;
    for (const Operand& operand : loop.operands) {
      if (is_in_panels(operand, loop)) continue;
      // Copies come one after another, so what differs with each passes through one register.
      const int count = distinct(operand, step);
      const int per_copy = is_in_lanes(operand, step) ? step.registers : 1;
      const bool passes_through = count == per_copy * step.all_copies() ||
                                  (step.copies.size() > 1 && !operand.uses(step.outermost));
      if (!passes_through) needed += count;
    }
    return needed + (operations_of(loop) > loop.accumulators ? 3 : 0);
  }

  double access_cycles(const Operand& operand, const Nest& loop, const InStep& step) const {
    const double plain = operand.is_store ? target_.costs.store : load();
    if (step.registers > 0 && !is_in_lanes(operand, step)) {
      // With its terms apart, the unit's loop would run as a plain one.
      if (loop.unit && std::isnan(operand.stride(loop.name))) return kNever;
      if (loop.unit && operand.element_bytes != 4) return kAssembledTerms;
      const bool leaps =
          std::abs(operand.stride(loop.name)) * operand.element_bytes >= kPageBytes / 4 &&
          is_far(operand);
      // In panels, weights this large would be fetched ahead, and at no cost for packing.
      const bool is_unfetched = operand.is_constant && is_far(operand);
      const bool is_slow = leaps || is_unfetched || distinct(operand, step) > 2 * kBestStreams;
      return ((is_slow ? 2 : 1) * target_.costs.broadcast * load()) +
             first_touch_cycles(operand, loop);
    }
    if (step.registers == 0 || operand.private_to.contains(shape_.vector)) return plain;
    const bool panel = &loop == &innermost_ && is_panel(operand, loop, shape_.vector);
    if (panel && shape_.packs)
      return packed_load() + (packing_cycles(operand) * step.all_copies() / reuse_);
    if (operand.stride(shape_.vector) == 1) {
      if (loop.name == shape_.vector && loop.accumulators > 0)
        return row_cycles(operand, loop, step);
      return panel ? unpacked_cycles(operand) : plain;
    }
    const bool misses = is_far(operand) && std::abs(operand.stride(shape_.vector)) > shape_.lanes;
    const auto transposed = transposed_cycles(operand, step);
    if (!transposed)
      return scattered_cycles(operand) + (misses ? shape_.lanes * target_.costs.l2_line : 0);
    // A transposition is tiled for the caches, but a sum cannot be.
    return *transposed + (misses && loop.accumulators > 0 ? 2 * distant_load() : 0);
  }

  /// With one group of lanes, no later one shares the cost of bringing a broadcast from afar.
  double first_touch_cycles(const Operand& operand, const Nest& loop) const {
    if (!has_one_group_ || !is_far(operand) || operand.is_window || operand.stride(loop.name) != 1)
      return 0;
    return distant_line() * operand.element_bytes / target_.cache_line_bytes;
  }

  /// Where the copies take neighbouring columns, lowering moves whole rows and transposes them.
  std::optional<double> transposed_cycles(const Operand& operand, const InStep& step) const {
    for (const auto& [name, copies] : step.copies) {
      if (operand.stride(name) == 1 && copies >= std::max(2, shape_.lanes / 4) &&
          std::abs(operand.stride(shape_.vector)) > kLongestShuffledStride) {
        const double squares = std::ceil(static_cast<double>(copies) / shape_.lanes);
        return target_.costs.transposed_vector * squares * shape_.lanes / copies;
      }
    }
    return std::nullopt;
  }

  double operation() const { return 1.0 / target_.operations_per_cycle; }
  double load() const { return 1.0 / target_.loads_per_cycle; }
  double near_load() const { return std::max(load(), target_.costs.l2_line * line_share()); }
  double packed_load() const {
    const bool has_weights = std::ranges::any_of(innermost_.operands, &Operand::is_constant);
    return has_weights ? std::max(near_load(), kBesideFetches) : near_load();
  }
  double distant_line() const {
    return std::lerp(target_.costs.l3_line, target_.costs.memory_line, kShareFromMemory);
  }
  double distant_load() const { return distant_line() * line_share(); }
  double line_share() const {
    return static_cast<double>(target_.vector_bytes) / target_.cache_line_bytes;
  }

  /// A row that the innermost loop of a reduction runs along.
  double row_cycles(const Operand& operand, const Nest& loop, const InStep& step) const {
    const int rows = distinct(operand, step) / step.registers;
    if (!is_far(operand)) return near_load();
    // A prefetcher follows one stream in a page, so short rows are best read in turn.
    const bool share_pages = rows > 1 && loop.extent * operand.element_bytes < kPageBytes;
    if (share_pages || rows > kBestStreams) return distant_load() * 1.4;
    return distant_load() * (rows == kBestStreams ? 0.9 : 1);
  }

  /// Rows of a panel that are read in place are far apart, and may be split across cache lines.
  double unpacked_cycles(const Operand& operand) const {
    const double bytes = panel_elements_ * operand.element_bytes;
    const bool is_dense = std::abs(operand.stride(innermost_.name)) <= shape_.width();
    const bool is_short_window = operand.is_window && terms_ <= kLongestWindow;
    if (is_short_window || is_dense || bytes <= static_cast<double>(target_.l1_bytes) / 2)
      return near_load();
    return bytes <= static_cast<double>(target_.l2_bytes) / 2 ? 2.5 * near_load() : distant_load();
  }

  double scattered_cycles(const Operand& operand) const {
    const double stride = std::abs(operand.stride(shape_.vector));
    if (std::isnan(stride)) return target_.costs.gathered_lane * shape_.lanes;
    const bool shuffles = stride <= kLongestShuffledStride && !operand.is_store;
    return shuffles ? stride + 1 : target_.costs.strided_lane * shape_.lanes;
  }

  double packing_cycles(const Operand& operand) const {
    if (operand.is_constant) return 0;
    if (operand.stride(shape_.vector) == 1) return kPackedVector;
    if (innermost_.unit && std::isnan(operand.stride(innermost_.name)))
      return kPackedVector * innermost_.unit->terms;
    const bool transposes = operand.stride(innermost_.name) == 1 && !operand.is_window;
    if (!transposes) return kPackedVector + scattered_cycles(operand);
    return kPackedVector + target_.costs.transposed_vector + (is_far(operand) ? distant_load() : 0);
  }

  const Shape& shape_;
  const Target& target_;
  const Nest& innermost_;
  double reuse_ = 1;
  double terms_ = 1;
  /// What one panel operand has for all the lanes of the vector loop.
  double panel_elements_ = 1;
  bool is_dequantised_ahead_ = false;
  bool has_one_group_ = false;
  bool has_short_sums_in_long_rows_ = false;
};

}  // namespace

double estimate_cycles(const Nest& nest, const Shape& shape, const Target& target) {
  return TileCostModel(nest, shape, target).cycles(nest, {});
}

}  // namespace dojo::expert
