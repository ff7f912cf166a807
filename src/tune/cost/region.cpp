#include "tune/cost/region.h"

#include <algorithm>

#include "core/analysis/lanes.h"
#include "tune/cost/census.h"

namespace dojo::cost {
namespace {

Region& add_child(Region& parent, const Block& block) {
  return parent.children.emplace_back(
      Region{.block = &block, .parent = &parent, .loops = parent.loops});
}

void grow(Region& region, Outline& outline, const Target& target) {
  outline.regions.push_back(&region);
  for (const Stmt& stmt : *region.block) {
    if (const auto* declare = stmt.as<Declare>()) {
      outline.homes[declare->buffer.name] = &region;
    } else if (const auto* loop = stmt.as<Loop>()) {
      Region& body = add_child(region, loop->body);
      body.loop = loop;
      body.loops.push_back(&body);
      if (loop->marks.vector > 1) body.lanes = target.vector_bytes / lane_bytes(loop->body);
      const Range& range = loop->range;
      outline.middle[range.name] = evaluate(range.start, outline.middle).value_or(0) +
                                   (likely_extent(range, outline.middle) / 2 * range.step);
      grow(body, outline, target);
    } else if (const auto* branch = stmt.as<If>()) {
      for (const bool side : {true, false}) {
        Region& body = add_child(region, side ? branch->then_block : branch->else_block);
        body.branch = branch;
        body.side = side;
        grow(body, outline, target);
      }
    }
  }
}

}  // namespace

double Region::group() const {
  const double marked = std::max(loop->marks.vector, loop->marks.interleave);
  return std::max(1.0, std::min(marked, extent()));
}

std::optional<std::size_t> Region::vector_depth() const {
  for (std::size_t depth = 0; depth < loops.size(); ++depth) {
    if (loops[depth]->loop->marks.vector > 1) return depth;
  }
  return std::nullopt;
}

Outline::Outline(const Program& program, const Sizes& sizes, const Target& target)
    : root{.block = &program.body}, buffers(buffers_of(program)), middle(sizes) {
  grow(root, *this, target);
  take_census(*this, sizes);
}

const Region& Outline::home_of(const std::string& buffer) const {
  const auto found = homes.find(buffer);
  return found == homes.end() ? root : *found->second;
}

}  // namespace dojo::cost
