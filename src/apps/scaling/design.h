// Where to measure.
#pragma once

#include <optional>

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

struct Variation {
  std::string name;
  /// In order.
  std::vector<double> values;
};

/// From `N=64..1024`, which gives about five in equal ratios, or `N=10,20,50`.
std::optional<Variation> parse_variation(const std::string& text);

/// Fails unless there are up to four, with distinct names, and each has three values or more.
std::vector<std::string> names_of(const std::vector<Variation>& variations);

/// Of several parameters, a whole grid would take too long. This has a line along each through the
/// largest point, and the diagonal, which tells a product from a sum.
std::vector<Point> points_to_measure(const std::vector<Variation>& variations);

/// False if the parameters vary only one at a time from a centre, or only all together.
bool shows_interactions(const std::vector<Point>& points);

}  // namespace dojo::scaling
