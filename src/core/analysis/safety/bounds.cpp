#include "core/analysis/safety/bounds.h"

#include <algorithm>
#include <ranges>

#include "core/analysis/safety/wording.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo::safety {
namespace {

/// Whether an index takes every value of its range, whatever the ranges and guards within it.
bool runs_freely(const Use& use, const std::string& name) {
  const auto bounds = [&](const Range& range) {
    return depends_on(range.start, name) || depends_on(range.stop, name);
  };
  const auto guards = [&](const Guard& guard) { return depends_on(guard.condition, name); };
  return std::ranges::none_of(use.ranges, bounds) && std::ranges::none_of(use.guards, guards);
}

class BoundsCheck {
 public:
  BoundsCheck(const Use& use, const Buffer& buffer, const Facts& facts, Translator& translator,
              Requirements& requirements)
      : use_(use),
        buffer_(buffer),
        facts_(facts),
        translator_(translator),
        requirements_(requirements),
        runs_(translator.where(use)) {}

  bool run() {
    bool is_decided = true;
    Set faults = translator_.nothing();
    for (std::size_t axis = 0; axis < buffer_.shape.size(); ++axis) {
      const Region outside = outside_of(use_.access.subscripts[axis], buffer_.shape[axis]);
      const Set found = outside.set & runs_.set;
      if (requirements_.exclude(found)) continue;
      if (outside.exact) faults = faults | found;
      is_decided = is_decided && outside.exact && runs_.exact;
    }
    if (faults.is_empty()) return is_decided;
    const auto example = requirements_.example(faults, index_names(use_));
    if (!example) return false;
    if (is_unavoidable(faults)) refuse(*example);
    if (runs_.exact) requirements_.forbid(faults);
    return is_decided;
  }

 private:
  /// If exact, it has a point at just those sizes at which the subscript leaves the dimension.
  Region outside_of(const Index& subscript, const Index& dimension) {
    const Index room = dimension - 1 - subscript;
    Region outside = negative(subscript) | negative(room);
    if (outside.exact) return outside;
    // A subscript that wraps around or is clamped fails only if there is nothing to read.
    const Facts occupied = facts_.given_nonnegative(dimension - 1);
    if (occupied.proves_nonnegative(subscript) && occupied.proves_nonnegative(room)) {
      return translator_.nonnegative(-dimension);
    }
    return outside;
  }

  /// Where `margin` is negative. An index whose stride is not constant, as in `i * W + j`, is held
  /// at the end of its range where the margin is least, which leaves a product of sizes.
  Region negative(Index margin) {
    if (facts_.proves_nonnegative(margin)) return {translator_.nothing()};
    Region corner{translator_.everything()};
    for (const Range& range : use_.ranges | std::views::reverse) {
      const auto stride = stride_of(margin, range.name);
      if (!stride || stride->as_constant() || !runs_freely(use_, range.name)) continue;
      const Index growth = *stride * range.step;
      const bool grows = facts_.proves_nonnegative(growth);
      if (!grows && !facts_.proves_nonnegative(-growth)) continue;
      const Index end = grows ? range.start : range.start + (range.extent() - 1) * range.step;
      margin = substitute(margin, {{range.name, end}});
      corner = corner & translator_.equal(Index::variable(range.name), end);
    }
    if (facts_.proves_nonnegative(margin)) return {translator_.nothing()};
    return corner & translator_.nonnegative(-margin - 1);
  }

  bool is_unavoidable(const Set& faults) const {
    // Where data chooses the points that run, any point in bounds may be the only one.
    if (!runs_.exact) return requirements_.exclude(runs_.set - faults);
    return requirements_.exclude(translator_.sizes_of(runs_.set) - translator_.sizes_of(faults));
  }

  [[noreturn]] void refuse(const Sizes& example) const {
    const Access& access = use_.access;
    fail_at(access.location, "{} is out of bounds: it {} {}{}, but {} has shape {}",
            to_text(access), use_.writes ? "writes" : "reads",
            element_text(access.buffer, access.subscripts, example),
            when_text(example, buffer_, &use_), access.buffer,
            element_text("", buffer_.shape, example));
  }

  const Use& use_;
  const Buffer& buffer_;
  const Facts& facts_;
  Translator& translator_;
  Requirements& requirements_;
  Region runs_;
};

}  // namespace

bool confine(const Use& use, const Buffer& buffer, const Facts& facts, Translator& translator,
             Requirements& requirements) {
  if (facts.proves_in_bounds(use.access, buffer)) return true;
  translator.renew_allowance();
  try {
    return BoundsCheck(use, buffer, facts, translator, requirements).run();
  } catch (const TooHard&) {
    return false;
  }
}

}  // namespace dojo::safety
