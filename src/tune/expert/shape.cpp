#include "tune/expert/shape.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "tune/expert/tile_cost.h"
#include "tune/expert/tiles.h"

namespace dojo::expert {
namespace {

constexpr int kMostCopies = 14;
constexpr int kMostCopiesOfSlightNest = 3;
/// Seen whole, a nest can also be reordered and tiled, so descending into it loses a tie.
constexpr double kHandicapOfDescending = 1.03;
/// Smaller tiles are tried first, and a larger one is more code, so it has to win by something.
constexpr double kWinningShare = 0.995;

class Chooser {
 public:
  Chooser(const Nest& nest, int lanes, const Target& target)
      : nest_(nest),
        lanes_(lanes),
        target_(target),
        free_(free_loops(nest)),
        spine_(spine_of(nest)) {}

  std::vector<Shape> list() {
    shapes_ = {{.lanes = lanes_, .cycles = descending_cycles() * kHandicapOfDescending}};
    // Later loops come first, so that a tie goes to the order that the user wrote.
    for (const Nest* loop : spine_ | std::views::reverse) {
      const bool is_free = std::ranges::find(free_, loop) != free_.end();
      if (is_free && loop->cases > 0) continue;
      // Panels that start at a different place in each row could not be packed.
      if (is_free && loop->ends_inner && loop != free_.back() && spine_.back()->accumulators > 0)
        continue;
      if (!loop->can_vectorise && !(is_free && free_.back()->can_vectorise)) continue;
      for (const int registers : register_counts(*loop, is_free)) {
        try_interleavings({loop->name, registers, lanes_}, is_free);
      }
    }
    for (const Shape& shape : shapes_on_tiles(nest_, lanes_, target_)) {
      add(shape);
    }
    return shapes_;
  }

 private:
  /// In order of preference. Only a sum with no copies needs more than four to hide its latency.
  std::vector<int> register_counts(const Nest& loop, bool is_free) const {
    if (!nest_.is_likely || nest_.is_slight) return {1};
    std::vector<int> counts{4, 3, 2, 1};
    if (is_free && spine_.back()->accumulators > 0) counts.push_back(8);
    std::erase_if(counts, [&](int count) { return (count - 1) * lanes_ >= loop.extent; });
    return counts;
  }

  double descending_cycles() const {
    Nest alone = nest_;
    alone.inner.clear();
    double cycles = estimate_cycles(alone, Shape{}, target_);
    for (const Nest& inner : nest_.inner) {
      cycles += nest_.extent * possible_shapes(inner, lanes_, target_).front().cycles;
    }
    return cycles;
  }

  void try_interleavings(Shape shape, bool vector_is_free) {
    const auto cases = std::ranges::find_if(free_, &Nest::cases);
    if (cases != free_.end() && spine_.back()->accumulators == 0) {
      // The cases share their operands, and one register of each is enough to keep the core busy.
      shape.interleaved = {{(*cases)->name, (*cases)->cases}};
      if (shape.registers == 1) consider(shape, vector_is_free);
      return;
    }
    consider(shape, vector_is_free);
    if (!nest_.is_likely) return;
    const bool accumulates = spine_.back()->accumulators > 0 && spine_.back()->inner.empty();
    for (auto first = free_.rbegin(); first != free_.rend(); ++first) {
      if ((*first)->name == shape.vector) continue;
      for (const int copies : copy_counts(**first, accumulates, shape)) {
        shape.interleaved = {{(*first)->name, copies}};
        consider(shape, vector_is_free);
        if (accumulates && !vector_is_free && !is_batch(**first))
          try_second_interleaving(shape, first + 1);
      }
    }
  }

  /// Its iterations share no operand.
  bool is_batch(const Nest& loop) const {
    return std::ranges::all_of(spine_.back()->operands,
                               [&](const Operand& operand) { return operand.uses(loop.name); });
  }

  /// Where the lanes run along the sum, a tile needs two other loops to span it.
  void try_second_interleaving(Shape shape, std::vector<const Nest*>::const_reverse_iterator loop) {
    for (; loop != free_.crend(); ++loop) {
      if (is_batch(**loop)) continue;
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
        return operand.stride(loop.name) == 1 &&
               std::abs(operand.stride(shape.vector)) > kLongestShuffledStride;
      };
      const bool transposes = shape.registers * target_.vector_bytes <= target_.cache_line_bytes &&
                              std::ranges::any_of(spine_.back()->operands, crosses);
      const int columns = std::min(extent, shape.width());
      return transposes && extent > 1 ? std::vector{columns} : std::vector<int>{};
    }
    std::vector<int> counts;
    const int most = nest_.is_slight ? kMostCopiesOfSlightNest : kMostCopies;
    for (int copies = 2; copies <= std::min(extent, most); ++copies) {
      counts.push_back(copies);
    }
    return counts;
  }

  void consider(Shape shape, bool vector_is_free) {
    const auto is_packable = [&](const Operand& operand) {
      return !is_panel(operand, *spine_.back(), shape.vector) || operand.is_steady;
    };
    const auto is_free_to_pack = [&](const Operand& operand) {
      return is_panel(operand, *spine_.back(), shape.vector) && operand.is_constant;
    };
    const bool is_free = spine_.back()->inner.empty() &&
                         std::ranges::any_of(spine_.back()->operands, is_free_to_pack);
    const bool may_pack = vector_is_free && nest_.is_likely &&
                          (is_free || !reusing_loops(nest_, shape.vector).empty()) &&
                          std::ranges::all_of(spine_.back()->operands, is_packable);
    for (const bool packs : {false, true}) {
      if (packs && !may_pack) continue;
      shape.packs = packs;
      shape.cycles = estimate_cycles(nest_, shape, target_);
      if (std::isfinite(shape.cycles)) add(shape);
    }
  }

  void add(const Shape& shape) {
    shapes_.push_back(shape);
    if (shape.cycles < shapes_.front().cycles * kWinningShare)
      std::swap(shapes_.front(), shapes_.back());
  }

  const Nest& nest_;
  int lanes_;
  const Target& target_;
  std::vector<const Nest*> free_;
  std::vector<const Nest*> spine_;
  std::vector<Shape> shapes_;
};

}  // namespace

int Shape::copies_of(const std::string& loop) const {
  const auto found = std::ranges::find(interleaved, loop, &Interleaving::loop);
  return found == interleaved.end() ? 1 : found->copies;
}

std::vector<Shape> possible_shapes(const Nest& nest, int lanes, const Target& target) {
  return Chooser(nest, lanes, target).list();
}

bool is_panel(const Operand& operand, const Nest& innermost, const std::string& vector) {
  return innermost.accumulators > 0 && innermost.name != vector && !operand.is_store &&
         operand.uses(vector) && operand.uses(innermost.name);
}

bool is_quantised_panel(const Operand& operand, const Nest& innermost, const std::string& vector) {
  return is_panel(operand, innermost, vector) && operand.is_constant &&
         operand.element_bytes == innermost.terms_in_step() &&
         (!innermost.unit || is_float(innermost.unit->sum));
}

std::vector<SharedLoop> sharing_loops(const Nest& nest, const std::string& vector) {
  const Nest& innermost = *spine_of(nest).back();
  const auto moves_a_panel = [&](const SharedLoop& loop) {
    return std::ranges::any_of(innermost.operands, [&](const Operand& operand) {
      return is_panel(operand, innermost, vector) &&
             (operand.uses(loop.name) || operand.private_to.contains(loop.name));
    });
  };
  const auto last_moving = std::find_if(nest.shared.rbegin(), nest.shared.rend(), moves_a_panel);
  return {last_moving.base(), nest.shared.end()};
}

std::vector<const Nest*> reusing_loops(const Nest& nest, const std::string& vector) {
  const Nest& innermost = *spine_of(nest).back();
  const Sides sides = sides_of(
      innermost, [&](const Operand& operand) { return is_panel(operand, innermost, vector); });
  if (sides.second.empty() || !innermost.inner.empty()) return {};
  std::vector<const Nest*> loops = free_loops(nest);
  std::erase_if(loops, [&](const Nest* loop) { return sides.second.contains(loop->name); });
  return loops;
}

}  // namespace dojo::expert
