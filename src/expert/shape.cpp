#include "expert/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dojo::expert {
namespace {

// A modern core, in cycles: two loads, one store and two vector operations at a time.
constexpr double kLoad = 0.5;
constexpr double kStore = 1;
constexpr double kOperation = 0.5;
constexpr double kLatency = 4;
constexpr double kLoopStep = 0.5;
constexpr double kLoopExit = 3;
constexpr double kJoiningLanes = 8;
constexpr double kBroadcast = 0.75;
/// What a cache line costs from the second cache, and from beyond it.
constexpr double kNearLine = 1.25;
constexpr double kDistantLine = 5;
/// Prefetchers and cache sets serve this many rows at once best, and twice as many badly.
constexpr int kBestStreams = 4;
constexpr double kPageBytes = 4096;
constexpr double kTransposedVector = 3;
/// Even in the loop of a register tile, loads and arithmetic do not overlap perfectly.
constexpr double kImperfectOverlap = 0.15;

constexpr int kMostCopies = 14;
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

class Model {
 public:
  Model(const Nest& nest, const Shape& shape, const Target& target)
      : shape_(shape), target_(target), innermost_(*spine_of(nest).back()) {
    reuse_ = trips(reusing_loops(nest, shape.vector));
    if (shares_panels(nest, shape.vector)) reuse_ *= nest.shared_extent;
    const std::vector<const Nest*> free = free_loops(nest);
    panel_elements_ = trips(spine_of(nest)) / trips(free);
    for (const Nest* loop : free) {
      if (loop->name == shape.vector) panel_elements_ *= loop->extent;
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
    double total = kLoopExit + (whole > 0 ? whole * group(size) : 0) + group(rest);
    if (is_vector && !loop.is_free) total += kJoiningLanes * step.all_copies();
    return total;
  }

 private:
  double iteration(const Nest& loop, const InStep& step) const {
    if (registers_needed(loop, step) > target_.vector_registers || is_idly_large(loop, step))
      return kNever;
    double memory = 0;
    for (const Operand& operand : loop.operands) {
      memory += access_cycles(operand, loop, step) * distinct(operand, step);
    }
    const double arithmetic = loop.operations * step.tile() * (target_.has_fma ? kOperation : 1);
    const double latency = loop.accumulators > 0 ? kLatency : 0;
    const double overhang = loop.accumulators > 0 ? kImperfectOverlap : 1;
    double total = kLoopStep + std::max({memory, arithmetic, latency}) +
                   (overhang * std::min(memory, arithmetic));
    for (const Nest& inner : loop.inner) {
      total += cycles(inner, step);
    }
    return total;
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
    return loop.accumulators > 0 && loop.inner.empty() && step.tile() > kLatency / kOperation &&
           std::ranges::none_of(loop.operands, is_shared);
  }

  /// The accumulators, the operands that copies share, and room to work in.
  int registers_needed(const Nest& loop, const InStep& step) const {
    if (loop.accumulators == 0 || !loop.inner.empty() || step.tile() == 1) return 0;
    int needed = (loop.accumulators * step.tile()) + (target_.has_fma ? 1 : 2);
    for (const Operand& operand : loop.operands) {
      // Copies come one after another, so what differs with each passes through one register.
      const int count = distinct(operand, step);
      const int per_copy = is_in_lanes(operand, step) ? step.registers : 1;
      const bool passes_through = count == per_copy * step.all_copies() ||
                                  (step.copies.size() > 1 && !operand.uses(step.outermost));
      if (!passes_through) needed += count;
    }
    return needed + (loop.operations > loop.accumulators ? 3 : 0);
  }

  double access_cycles(const Operand& operand, const Nest& loop, const InStep& step) const {
    const double plain = operand.is_store ? kStore : kLoad;
    if (step.registers > 0 && !is_in_lanes(operand, step)) {
      const bool leaps =
          std::abs(operand.stride(loop.name)) * operand.element_bytes >= kPageBytes / 4 &&
          operand.bytes > static_cast<double>(target_.l2_bytes);
      return leaps || distinct(operand, step) > 2 * kBestStreams ? 2 * kBroadcast : kBroadcast;
    }
    if (step.registers == 0 || operand.private_to.contains(shape_.vector)) return plain;
    const bool panel = &loop == &innermost_ && is_panel(operand, loop, shape_.vector);
    if (panel && shape_.packs)
      return near_load() + (packing_cycles(operand) * step.all_copies() / reuse_);
    if (operand.stride(shape_.vector) == 1) {
      if (loop.name == shape_.vector && loop.accumulators > 0)
        return row_cycles(operand, loop, step);
      return panel ? unpacked_cycles(operand) : plain;
    }
    const bool is_far = operand.bytes > static_cast<double>(target_.l2_bytes) &&
                        std::abs(operand.stride(shape_.vector)) > shape_.lanes;
    const auto transposed = transposed_cycles(operand, step);
    if (!transposed) return scattered_cycles(operand) + (is_far ? shape_.lanes * kNearLine : 0);
    // A transposition is tiled for the caches, but a sum cannot be.
    return *transposed + (is_far && loop.accumulators > 0 ? 2 * distant_load() : 0);
  }

  /// Where the copies take neighbouring columns, lowering moves whole rows and transposes them.
  std::optional<double> transposed_cycles(const Operand& operand, const InStep& step) const {
    for (const auto& [name, copies] : step.copies) {
      if (operand.stride(name) == 1 && copies >= std::max(2, shape_.lanes / 4) &&
          std::abs(operand.stride(shape_.vector)) > 4) {
        const double squares = std::ceil(static_cast<double>(copies) / shape_.lanes);
        return kTransposedVector * squares * shape_.lanes / copies;
      }
    }
    return std::nullopt;
  }

  double near_load() const { return std::max(kLoad, kNearLine * line_share()); }
  double distant_load() const { return kDistantLine * line_share(); }
  double line_share() const {
    return static_cast<double>(target_.vector_bytes) / target_.cache_line_bytes;
  }

  /// A row that the innermost loop of a reduction runs along.
  double row_cycles(const Operand& operand, const Nest& loop, const InStep& step) const {
    const int rows = distinct(operand, step) / step.registers;
    if (operand.bytes <= static_cast<double>(target_.l2_bytes)) return near_load();
    // A prefetcher follows one stream in a page, so short rows are best read in turn.
    const bool share_pages = rows > 1 && loop.extent * operand.element_bytes < kPageBytes;
    if (share_pages || rows > kBestStreams) return distant_load() * 1.4;
    return distant_load() * (rows == kBestStreams ? 0.9 : 1);
  }

  /// Rows of a panel that are read in place are far apart, and may be split across cache lines.
  double unpacked_cycles(const Operand& operand) const {
    const double bytes = panel_elements_ * operand.element_bytes;
    if (operand.is_window || bytes <= static_cast<double>(target_.l1_bytes) / 2) return near_load();
    return bytes <= static_cast<double>(target_.l2_bytes) / 2 ? 2.5 * near_load() : distant_load();
  }

  double scattered_cycles(const Operand& operand) const {
    const double stride = std::abs(operand.stride(shape_.vector));
    if (std::isnan(stride)) return 4.0 * shape_.lanes;
    return stride <= 4 && !operand.is_store ? stride + 1 : 1.5 * shape_.lanes;
  }

  double packing_cycles(const Operand& operand) const {
    if (operand.stride(shape_.vector) == 1) return 4;
    const bool transposes = operand.stride(innermost_.name) == 1 && !operand.is_window;
    return 4 + (transposes ? kTransposedVector : scattered_cycles(operand));
  }

  const Shape& shape_;
  const Target& target_;
  const Nest& innermost_;
  double reuse_ = 1;
  /// What one panel operand has for all the lanes of the vector loop.
  double panel_elements_ = 1;
};

class Chooser {
 public:
  Chooser(const Nest& nest, int lanes, const Target& target)
      : nest_(nest),
        lanes_(lanes),
        target_(target),
        free_(free_loops(nest)),
        spine_(spine_of(nest)) {}

  Shape choose() {
    best_.lanes = lanes_;
    // Seen whole, a nest can also be reordered and tiled, so descending loses a tie.
    best_.cycles = descending_cycles() * 1.03;
    // Later loops come first, so that a tie goes to the order that the user wrote.
    for (auto loop = spine_.rbegin(); loop != spine_.rend(); ++loop) {
      const bool is_free = std::ranges::find(free_, *loop) != free_.end();
      if (!(*loop)->can_vectorise && !(is_free && free_.back()->can_vectorise)) continue;
      for (const int registers : register_counts(**loop, is_free)) {
        try_interleavings({(*loop)->name, registers, lanes_}, is_free);
      }
    }
    return best_;
  }

 private:
  /// In order of preference. Only a sum with no copies needs more than four to hide its latency.
  std::vector<int> register_counts(const Nest& loop, bool is_free) const {
    if (!nest_.is_likely) return {1};
    std::vector<int> counts{4, 3, 2, 1};
    if (is_free && spine_.back()->accumulators > 0) counts.push_back(8);
    std::erase_if(counts, [&](int count) { return (count - 1) * lanes_ >= loop.extent; });
    return counts;
  }

  double descending_cycles() const {
    Nest alone = nest_;
    alone.inner.clear();
    double cycles = Model(alone, Shape{}, target_).cycles(alone, {});
    for (const Nest& inner : nest_.inner) {
      cycles += nest_.extent * best_shape(inner, lanes_, target_).cycles;
    }
    return cycles;
  }

  void try_interleavings(Shape shape, bool vector_is_free) {
    consider(shape, vector_is_free);
    if (!nest_.is_likely) return;
    const bool accumulates = spine_.back()->accumulators > 0 && spine_.back()->inner.empty();
    for (auto first = free_.rbegin(); first != free_.rend(); ++first) {
      if ((*first)->name == shape.vector) continue;
      for (const int copies : copy_counts(**first, accumulates, shape)) {
        shape.interleaved = {{(*first)->name, copies}};
        consider(shape, vector_is_free);
        if (accumulates && !vector_is_free) try_second_interleaving(shape, first + 1);
      }
    }
  }

  /// Where the lanes run along the sum, a tile needs two other loops to span it.
  void try_second_interleaving(Shape shape, std::vector<const Nest*>::const_reverse_iterator loop) {
    for (; loop != free_.crend(); ++loop) {
      for (const int copies : copy_counts(**loop, true, shape)) {
        shape.interleaved.resize(1);
        shape.interleaved.push_back({(*loop)->name, copies});
        consider(shape, false);
      }
    }
  }

  std::vector<int> copy_counts(const Nest& loop, bool accumulates, const Shape& shape) const {
    const int extent = static_cast<int>(std::min<double>(loop.extent, lanes_ + kMostCopies));
    if (!accumulates) {
      const auto crosses = [&](const Operand& operand) {
        return operand.stride(loop.name) == 1 && std::abs(operand.stride(shape.vector)) > 4;
      };
      const bool transposes = shape.registers * target_.vector_bytes <= target_.cache_line_bytes &&
                              std::ranges::any_of(spine_.back()->operands, crosses);
      const int columns = std::min(extent, shape.width());
      return transposes && extent > 1 ? std::vector{columns} : std::vector<int>{};
    }
    std::vector<int> counts;
    for (int copies = 2; copies <= std::min(extent, kMostCopies); ++copies) {
      counts.push_back(copies);
    }
    return counts;
  }

  void consider(Shape shape, bool vector_is_free) {
    const auto is_packable = [&](const Operand& operand) {
      return !is_panel(operand, *spine_.back(), shape.vector) || operand.is_steady;
    };
    const bool may_pack = vector_is_free && nest_.is_likely &&
                          !reusing_loops(nest_, shape.vector).empty() &&
                          std::ranges::all_of(spine_.back()->operands, is_packable);
    for (const bool packs : {false, true}) {
      if (packs && !may_pack) continue;
      shape.packs = packs;
      shape.cycles = Model(nest_, shape, target_).cycles(nest_, {});
      // A larger tile is more code, so it has to win by something.
      if (shape.cycles < best_.cycles * 0.995) best_ = shape;
    }
  }

  const Nest& nest_;
  int lanes_;
  const Target& target_;
  std::vector<const Nest*> free_;
  std::vector<const Nest*> spine_;
  Shape best_;
};

}  // namespace

int Shape::copies_of(const std::string& loop) const {
  const auto found = std::ranges::find(interleaved, loop, &Interleaving::loop);
  return found == interleaved.end() ? 1 : found->copies;
}

Shape best_shape(const Nest& nest, int lanes, const Target& target) {
  return Chooser(nest, lanes, target).choose();
}

bool is_panel(const Operand& operand, const Nest& innermost, const std::string& vector) {
  return innermost.accumulators > 0 && innermost.name != vector && !operand.is_store &&
         operand.uses(vector) && operand.uses(innermost.name);
}

bool shares_panels(const Nest& nest, const std::string& vector) {
  const Nest& innermost = *spine_of(nest).back();
  return !nest.shared.empty() &&
         std::ranges::none_of(innermost.operands, [&](const Operand& operand) {
           return is_panel(operand, innermost, vector) && operand.uses(nest.shared);
         });
}

std::vector<const Nest*> reusing_loops(const Nest& nest, const std::string& vector) {
  const Nest& innermost = *spine_of(nest).back();
  std::vector<const Nest*> loops = free_loops(nest);
  bool has_panel = false;
  for (const Operand& operand : innermost.operands) {
    if (!is_panel(operand, innermost, vector)) continue;
    has_panel = true;
    std::erase_if(loops, [&](const Nest* loop) { return operand.uses(loop->name); });
  }
  return has_panel && innermost.inner.empty() ? loops : std::vector<const Nest*>{};
}

}  // namespace dojo::expert
