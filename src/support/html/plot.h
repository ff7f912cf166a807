// Charts in SVG. Positions are percentages, so a chart fits any width and its text keeps its size.
#pragma once

#include <string>
#include <vector>

#include "support/html/html.h"

namespace dojo::report {

struct Axis {
  std::string title;
  bool is_logarithmic = false;
  /// Round numbers, from one end to the other.
  std::vector<double> ticks;

  double low() const { return ticks.front(); }
  double high() const { return ticks.back(); }
  /// From 0 at the low end to 100 at the high end.
  double percent(double value) const;
};

/// Both reach a little beyond the values given, which are positive.
Axis linear_axis(std::string title, double most);
Axis logarithmic_axis(std::string title, double least, double most);
/// A linear one that need not start at 0.
Axis axis_between(std::string title, double least, double most);

struct Point {
  double x = 0;
  double y = 0;
};

/// A `style` is a class of the style sheet, and a `tip` shows under the pointer.
class Plot {
 public:
  Plot(Axis x, Axis y);

  void line(Point from, Point to, std::string_view style);
  void dot(Point at, double radius, std::string_view style, std::string_view tip);
  void cross(Point at, std::string_view style, std::string_view tip);
  /// An entry of the legend.
  void key(std::string_view style, std::string_view meaning);

  /// `description` is for those who cannot see it.
  Html figure(std::string_view description, const Html& caption) const;

 private:
  Html position(Point point, std::string_view x_name, std::string_view y_name) const;

  Axis x_;
  Axis y_;
  Html shapes_;
  Html legend_;
};

}  // namespace dojo::report
