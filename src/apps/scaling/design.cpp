#include "apps/scaling/design.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "apps/scaling/read/numbers.h"
#include "support/error.h"

namespace dojo::scaling {
namespace {

std::set<double> in_equal_ratios(double first, double last) {
  const double doublings = std::log2(last / first);
  const bool doubles = doublings == std::round(doublings) && doublings >= 4 && doublings <= 7;
  const int steps = doubles ? static_cast<int>(doublings) : 4;
  const bool is_whole = first == std::round(first) && last == std::round(last);
  std::set<double> values{last};
  double previous = 0;
  for (int step = 0; step < steps; ++step) {
    double value = first * std::exp2(doublings * step / steps);
    if (is_whole) value = std::max(std::round(value), previous + 1);
    values.insert(previous = std::min(value, last));
  }
  return values;
}

}  // namespace

std::optional<Variation> parse_variation(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) return std::nullopt;
  const std::string list = text.substr(equals + 1);
  std::set<double> values;
  if (const std::size_t dots = list.find(".."); dots != std::string::npos) {
    const double first = plain_number(list.substr(0, dots)).value_or(0);
    const double last = plain_number(list.substr(dots + 2)).value_or(0);
    if (first <= 0 || last <= first) return std::nullopt;
    values = in_equal_ratios(first, last);
  } else {
    for (const std::string& word : split_at(list, ",")) {
      values.insert(plain_number(word).value_or(0));
    }
  }
  if (values.empty() || *values.begin() <= 0 || *values.rbegin() > 1e15) return std::nullopt;
  return Variation{text.substr(0, equals), {values.begin(), values.end()}};
}

std::vector<std::string> names_of(const std::vector<Variation>& variations) {
  if (variations.empty()) fail("say what to vary, as in --vary N=64..1024");
  if (variations.size() > kMostParameters) fail("at most four parameters can vary");
  std::vector<std::string> names;
  for (const Variation& variation : variations) {
    if (std::ranges::count(names, variation.name) > 0)
      fail("--vary gives {} twice", variation.name);
    if (variation.values.size() < 3)
      fail("--vary gives {} under three values; five are better", variation.name);
    names.push_back(variation.name);
  }
  return names;
}

bool shows_interactions(const std::vector<Point>& points) {
  const auto differences = [](const Point& first, const Point& second) {
    return std::inner_product(first.begin(), first.end(), second.begin(), 0, std::plus(),
                              std::not_equal_to());
  };
  const auto is_centre = [&](const Point& centre) {
    return std::ranges::all_of(points,
                               [&](const Point& each) { return differences(centre, each) <= 1; });
  };
  if (std::ranges::all_of(points, is_centre)) return true;
  const auto rises = [](const Point& first, const Point& second) {
    return std::ranges::equal(first, second, std::less());
  };
  const bool is_diagonal = std::ranges::adjacent_find(points, std::not_fn(rises)) == points.end();
  return !is_diagonal && std::ranges::none_of(points, is_centre);
}

std::vector<Point> points_to_measure(const std::vector<Variation>& variations) {
  constexpr std::size_t kDiagonalSteps = 4;
  Point largest;
  for (const Variation& variation : variations) {
    largest.push_back(variation.values.back());
  }
  std::set<Point> points;
  for (std::size_t parameter = 0; parameter < variations.size(); ++parameter) {
    Point point = largest;
    for (const double value : variations[parameter].values) {
      point[parameter] = value;
      points.insert(point);
    }
  }
  for (std::size_t step = 0; step < kDiagonalSteps; ++step) {
    Point point;
    for (const Variation& variation : variations) {
      point.push_back(variation.values[step * (variation.values.size() - 1) / kDiagonalSteps]);
    }
    points.insert(point);
  }
  return {points.begin(), points.end()};
}

}  // namespace dojo::scaling
