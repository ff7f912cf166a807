#include "tune/expert/shape_choice.h"

#include <algorithm>

#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// The model is seldom wrong by more than this.
constexpr double kWorstRunnerUp = 1.6;
constexpr std::size_t kMostRunnersUp = 16;
/// Shapes that differ only in their numbers of copies are much alike.
constexpr int kRunnersUpOfOneFamily = 2;

std::string shape_key(const Nest& nest) { return "shape " + nest.name; }

/// As in `c.j 64 c.i 6 packed`.
std::string shape_text(const Shape& shape) {
  if (shape.vector.empty()) return "inner";
  std::string text = fmt::format("{} {}", shape.vector, shape.width());
  for (const auto& [loop, copies] : shape.interleaved) {
    text += fmt::format(" {} {}", loop, copies);
  }
  if (shape.is_on_tiles) return text + " on tiles";
  return shape.packs ? text + " packed" : text;
}

std::string family_of(Shape shape) {
  for (Interleaving& interleaving : shape.interleaved) {
    interleaving.copies = 1;
  }
  return shape_text(shape);
}

std::vector<Shape> shapes_for(const Player& player, const Nest& nest) {
  return possible_shapes(nest, lanes_of(player, nest.name), player.target());
}

Shape named_or_best(const std::vector<Shape>& shapes, const std::string& text) {
  const auto named = text.empty() ? shapes.end() : std::ranges::find(shapes, text, shape_text);
  return named == shapes.end() ? shapes.front() : *named;
}

std::vector<Alternative> alternatives_among(std::vector<Shape> shapes, const std::string& chosen) {
  const Shape best = shapes.front();
  shapes.erase(shapes.begin());
  sort_by(shapes, [](const Shape& shape) { return shape.cycles; });
  std::vector<Alternative> alternatives{{shape_text(best)}};
  std::map<std::string, int> offered{{family_of(best), 1}};
  for (const Shape& shape : shapes) {
    const double cost = shape.cycles / best.cycles;
    const bool is_promising = cost <= kWorstRunnerUp && alternatives.size() <= kMostRunnersUp &&
                              ++offered[family_of(shape)] <= kRunnersUpOfOneFamily;
    if (is_promising || (!chosen.empty() && shape_text(shape) == chosen)) {
      alternatives.push_back({shape_text(shape), cost});
    }
  }
  return alternatives;
}

double likely_visits(const Player& player, const Nest& nest) {
  const std::vector<Range> ranges = player.facts_at(nest.name).ranges();
  double visits = 1;
  for (const Range& range : ranges) {
    visits *= player.likely_extent(range, ranges);
  }
  return visits;
}

}  // namespace

Shape expected_shape(const Player& player, const Nest& nest) {
  return named_or_best(shapes_for(player, nest), player.chosen(shape_key(nest)));
}

Shape choose_shape(const Player& player, const Nest& nest) {
  std::vector<Shape> shapes = shapes_for(player, nest);
  if (!nest.is_likely) return shapes.front();
  if (nest.holds_only_a_loop) {
    // Descending would come to one of the same shapes.
    const auto descends = [](const Shape& shape) { return shape.vector.empty(); };
    shapes.erase(std::remove_if(shapes.begin() + 1, shapes.end(), descends), shapes.end());
  }
  const std::string key = shape_key(nest);
  const std::string taken = player.choose(key, alternatives_among(shapes, player.chosen(key)));
  player.weigh(nest.name, shapes.front().cycles * likely_visits(player, nest));
  return named_or_best(shapes, taken);
}

}  // namespace dojo::expert
