#include "apps/training/page.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "support/html/page.h"
#include "support/html/plot.h"

namespace dojo::training {
namespace {

using report::Html;
using report::html;
using report::Point;

constexpr std::size_t kMostPoints = 300;

/// Each point is the mean of a run of steps.
std::vector<Point> curve_of(const std::vector<double>& values) {
  const std::size_t run = (values.size() + kMostPoints - 1) / kMostPoints;
  std::vector<Point> points;
  for (std::size_t first = 0; first < values.size(); first += run) {
    const auto part = std::span(values).subspan(first, std::min(run, values.size() - first));
    const auto count = static_cast<double>(part.size());
    points.push_back({static_cast<double>(first) + ((count + 1) / 2),
                      std::accumulate(part.begin(), part.end(), 0.0) / count});
  }
  return points;
}

/// The dots are among the values that its axis takes in.
report::Plot plot_of(const std::string& title, const std::vector<double>& values,
                     std::vector<Point> dots, std::int64_t steps) {
  const std::vector<Point> curve = curve_of(values);
  dots.insert(dots.end(), curve.begin(), curve.end());
  const auto [least, most] = std::ranges::minmax(dots, {}, &Point::y);
  report::Plot plot(report::linear_axis("step", static_cast<double>(steps)),
                    report::axis_between(title, least.y, most.y));
  for (std::size_t at = 0; at < curve.size(); ++at) {
    plot.line(curve[at > 0 ? at - 1 : 0], curve[at], "best");
  }
  return plot;
}

Html loss_figure(const History& history, std::int64_t steps) {
  std::vector<Point> dots;
  for (const auto& [step, loss] : history.validation_losses) {
    dots.push_back({static_cast<double>(step), loss});
  }
  report::Plot plot = plot_of("loss, in nats a token", history.losses, dots, steps);
  for (const Point& dot : dots) {
    plot.dot(dot, 4, "expert", fmt::format("step {}: {:.4f}", dot.x, dot.y));
  }
  plot.key("best", "training");
  plot.key("expert", "validation");
  return plot.figure("The loss at each step", {});
}

Html summary_of(const Recipe& recipe, const History& history) {
  Html items;
  if (!history.validation_losses.empty()) {
    const auto [step, loss] = *history.validation_losses.rbegin();
    items += html("<div><dt>Validation at step {}</dt><dd>{:.4f}</dd></div>", step, loss);
  }
  items += html("<div><dt>Steps</dt><dd>{} of {}</dd></div>", history.steps(), recipe.steps);
  items += html("<div><dt>Tokens a step</dt><dd>{} × {}</dd></div>", recipe.batch, recipe.context);
  items += html("<div><dt>Optimiser</dt><dd>{}</dd></div>", recipe.optimiser);
  return html("<dl class='summary'>{}</dl>\n", items);
}

}  // namespace

std::string render_curves(const std::string& model, const Recipe& recipe, const History& history) {
  const std::string title = "Training " + model;
  const auto figure = [&](const std::string& name, const std::vector<double>& values) {
    return plot_of(name, values, {}, recipe.steps).figure("The " + name + " at each step", {});
  };
  return report::whole_page(
      title,
      html("<h1>{}</h1>\n{}{}<div class='pair'>\n{}{}</div>\n", title, summary_of(recipe, history),
           loss_figure(history, recipe.steps), figure("gradient's norm", history.gradient_norms),
           figure("learning rate", history.rates)));
}

}  // namespace dojo::training
