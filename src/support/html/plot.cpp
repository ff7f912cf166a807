#include "support/html/plot.h"

#include <algorithm>
#include <cmath>

#include "support/html/figures.h"

namespace dojo::report {
namespace {

constexpr double kMostIntervals = 6;

}  // namespace

double Axis::percent(double value) const {
  const auto scaled = [&](double number) { return is_logarithmic ? std::log(number) : number; };
  const double within = std::clamp(value, low(), high());
  return 100 * (scaled(within) - scaled(low())) / (scaled(high()) - scaled(low()));
}

Axis linear_axis(std::string title, double most) { return axis_between(std::move(title), 0, most); }

Axis axis_between(std::string title, double least, double most) {
  // A tick's label has three digits.
  const double span = std::max({most - least, std::abs(most) / 10, most == least ? 1e-12 : 0});
  const double decade = std::pow(10, std::floor(std::log10(span / kMostIntervals)));
  double step = 10 * decade;
  for (const double factor : {5.0, 2.5, 2.0}) {
    if (factor * decade * kMostIntervals >= span) step = factor * decade;
  }
  const double first = std::floor(least / step);
  Axis axis{std::move(title), false, {first * step}};
  while (axis.ticks.size() < 2 || axis.high() < most) {
    axis.ticks.push_back(step * (first + static_cast<double>(axis.ticks.size())));
  }
  return axis;
}

Axis logarithmic_axis(std::string title, double least, double most) {
  const double first = std::floor(std::log10(least));
  const double step = std::max(1.0, std::ceil((std::log10(most) - first) / kMostIntervals));
  Axis axis{std::move(title), true, {std::pow(10, first)}};
  while (axis.high() <= most) {
    axis.ticks.push_back(axis.high() * std::pow(10, step));
  }
  return axis;
}

Plot::Plot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  for (const double tick : x_.ticks) {
    line({tick, y_.low()}, {tick, y_.high()}, "grid");
    shapes_ += html("<text {} dy='18' text-anchor='middle'>{}</text>\n",
                    position({tick, y_.low()}, "x", "y"), rounded(tick));
  }
  for (const double tick : y_.ticks) {
    line({x_.low(), tick}, {x_.high(), tick}, "grid");
    shapes_ += html("<text {} dx='-8' dy='4' text-anchor='end'>{}</text>\n",
                    position({x_.low(), tick}, "x", "y"), rounded(tick));
  }
  shapes_ += html("<text x='50%' y='100%' dy='38' text-anchor='middle'>{}</text>\n", x_.title);
  shapes_ += html("<text x='0' y='0' dy='-14'>{}</text>\n", y_.title);
}

Html Plot::position(Point point, std::string_view x_name, std::string_view y_name) const {
  return html("{}='{:.2f}%' {}='{:.2f}%'", x_name, x_.percent(point.x), y_name,
              100 - y_.percent(point.y));
}

void Plot::line(Point from, Point to, std::string_view style) {
  shapes_ += html("<line class='{}' {} {}/>\n", style, position(from, "x1", "y1"),
                  position(to, "x2", "y2"));
}

void Plot::dot(Point at, double radius, std::string_view style, std::string_view tip) {
  shapes_ += html("<circle class='{}' {} r='{}'><title>{}</title></circle>\n", style,
                  position(at, "cx", "cy"), radius, tip);
}

void Plot::cross(Point at, std::string_view style, std::string_view tip) {
  shapes_ +=
      html("<svg {}><path class='{}' d='M-4-4l8 8m0-8l-8 8'><title>{}</title></path></svg>\n",
           position(at, "x", "y"), style, tip);
}

void Plot::key(std::string_view style, std::string_view meaning) {
  legend_ += html("<li class='{}'>{}</li>", style, meaning);
}

Html Plot::figure(std::string_view description, const Html& caption) const {
  return html(
      "<figure><div class='plot'><svg role='img' aria-label='{}'>\n{}</svg></div>\n"
      "<ul class='legend'>{}</ul>\n<figcaption>{}</figcaption></figure>\n",
      description, shapes_, legend_, caption);
}

}  // namespace dojo::report
