#include "tune/cost/reference.h"

#include <algorithm>
#include <cmath>

namespace dojo::cost {
namespace {

/// `x[(i + c) % n]` and `x[min(i, n)]` are read as whole vectors, except at one place.
bool only_wraps(const Index& offset, const std::string& index) {
  int bends = 0;
  for_each_atom(offset, [&](const Atom& atom) {
    if (atom->kind != AtomKind::Variable && depends_on(Index(atom), index)) ++bends;
  });
  return bends == 1;
}

Stride stride_along(const Reference& reference, const Region& loop, const Outline& outline) {
  const Range& range = loop.loop->range;
  if (!depends_on(reference.offset, range.name)) return {};
  if (const auto stride = stride_of(reference.offset, range.name)) {
    if (const auto elements = evaluate(*stride, outline.middle)) {
      return {static_cast<double>(*elements) * static_cast<double>(range.step)};
    }
  }
  const double extent = std::max(loop.extent(), 2.0);
  Sizes values = outline.middle;
  const auto offset_after = [&](double steps) {
    values[range.name] = outline.middle.at(range.name) + (std::llround(steps) * range.step);
    return evaluate(reference.offset, values);
  };
  const auto here = offset_after(0);
  const auto next = offset_after(1);
  const auto later = offset_after(extent / 2);
  // Data may lead anywhere in the array.
  if (!here || !next || !later) return {elements_of(*reference.buffer, outline) / extent, false};
  if (*next - *here == 1 && only_wraps(reference.offset, range.name)) return {1};
  return {static_cast<double>(*later - *here) / std::round(extent / 2), false};
}

class Collector {
 public:
  Collector(const Region& region, const Outline& outline) : region_(region), outline_(outline) {}

  void add_reads(const Expr& part) {
    if (const auto* read = part.as<Load>()) add(read->access, Touch::Read);
  }

  void add(const Access& access, Touch touch) {
    if (access.subscripts.empty()) return;
    const auto same = std::ranges::find_if(
        references, [&](const Reference& other) { return *other.access == access; });
    if (same != references.end()) {
      Reference again = *same;
      again.touch = touch;
      if (same->touch != touch) references.push_back(std::move(again));
      return;
    }
    const Buffer& buffer = outline_.buffers.at(access.buffer);
    Reference reference{&access, &buffer, touch, flat_offset(access.subscripts, buffer.shape)};
    for (const Region* loop : region_.loops) {
      reference.strides.push_back(stride_along(reference, *loop, outline_));
    }
    references.push_back(std::move(reference));
  }

  std::vector<Reference> references;

 private:
  const Region& region_;
  const Outline& outline_;
};

}  // namespace

std::vector<Reference> references_in(const Region& region, const Outline& outline) {
  Collector collector(region, outline);
  const ExprVisitor add_reads = [&](const Expr& part) { collector.add_reads(part); };
  for (const Stmt& stmt : *region.block) {
    if (const auto* assign = stmt.as<Assign>()) {
      for_each_expr(stmt, add_reads);
      if (assign->accumulate) collector.add(assign->target, Touch::Read);
    } else if (const auto* branch = stmt.as<If>()) {
      for_each_expr(branch->condition, add_reads);
    }
  }
  for (const Stmt& stmt : *region.block) {
    if (const auto* assign = stmt.as<Assign>()) {
      collector.add(assign->target, assign->stream ? Touch::StreamedWrite : Touch::Write);
    } else if (const auto* prefetch = stmt.as<Prefetch>()) {
      collector.add(prefetch->access, Touch::Prefetch);
    }
  }
  return std::move(collector.references);
}

double elements_of(const Buffer& buffer, const Outline& outline) {
  double elements = 1;
  for (const Index& dimension : buffer.shape) {
    elements *= static_cast<double>(evaluate(dimension, outline.middle).value_or(1));
  }
  return elements;
}

}  // namespace dojo::cost
