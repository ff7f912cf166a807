#include "apps/transport/page.h"

#include <algorithm>
#include <numeric>

#include "support/html/page.h"
#include "support/html/plot.h"

namespace dojo::transport {
namespace {

using report::Html;
using report::html;
using report::Point;
using Curve = std::vector<Point>;

constexpr std::size_t kMostRuns = 500;
constexpr double kMicro = 1e6;

/// Keeps the lowest and the highest point of each run, so that no peak is lost.
Curve thinned(const Curve& curve) {
  const std::size_t run = (curve.size() + kMostRuns - 1) / kMostRuns;
  Curve kept;
  for (std::size_t first = 0; first < curve.size(); first += run) {
    const auto part = std::span(curve).subspan(first, std::min(run, curve.size() - first));
    const auto [lowest, highest] = std::ranges::minmax_element(part, {}, &Point::y);
    kept.push_back(*std::min(lowest, highest));
    if (lowest != highest) kept.push_back(*std::max(lowest, highest));
  }
  return kept;
}

Curve against_energy(const Observables& found, const Array& values) {
  Curve curve;
  for (std::int64_t at = 0; at < values.count(); ++at) {
    curve.push_back({found.energies.real(at), values.real(at)});
  }
  return curve;
}

/// Each point is the sum of a row, times `scale`.
Curve along_device(const Array& values, double scale) {
  Curve curve;
  for (std::int64_t at = 0; at < values.shape()[0]; ++at) {
    const std::span<double> row = reals(rows_of(values, {at, at + 1}));
    curve.push_back(
        {static_cast<double>(at), scale * std::accumulate(row.begin(), row.end(), 0.0)});
  }
  return curve;
}

void draw(report::Plot& plot, const Curve& curve, std::string_view style) {
  const Curve points = thinned(curve);
  for (std::size_t at = points.size() > 1 ? 1 : 0; at < points.size(); ++at) {
    plot.line(points[at > 0 ? at - 1 : 0], points[at], style);
  }
}

/// Rounding leaves values just below 0, for which the axis need not go there.
report::Axis axis_from_zero(const std::string& title, const Curve& curve) {
  const auto [least, most] = std::ranges::minmax(curve, {}, &Point::y);
  const double noise = 1e-6 * std::max(most.y, -least.y);
  const double low = least.y < -noise ? least.y : 0;
  const double high = most.y > noise ? most.y : 0;
  return report::axis_between(title, low, high - low < 1e-9 ? 1 : high);
}

report::Plot plot_of(const std::string& across, const std::string& up, const Curve& curve) {
  report::Plot plot(report::axis_between(across, curve.front().x, curve.back().x),
                    axis_from_zero(up, curve));
  draw(plot, curve, "own");
  return plot;
}

Html figure_of(const std::string& across, const std::string& up, const Curve& curve) {
  return plot_of(across, up, curve).figure(up + ", against " + across, {});
}

Html spectral_current_figure(const Observables& found) {
  const std::int64_t cuts = found.currents.count();
  const Curve left = against_energy(found, columns_of(found.spectral_current, {0, 1}));
  const Curve right = against_energy(found, columns_of(found.spectral_current, {cuts - 1, cuts}));
  Curve both = left;
  both.insert(both.end(), right.begin(), right.end());
  report::Plot plot(report::axis_between("energy, in eV", left.front().x, left.back().x),
                    axis_from_zero("spectral current, in 2e/h", both));
  draw(plot, right, "plain");
  draw(plot, left, "own");
  plot.key("own", "left contact");
  plot.key("plain", "right contact");
  return plot.figure("The current at each energy, at both contacts", {});
}

Html residual_figure(const std::vector<double>& residuals) {
  Curve curve;
  for (const double residual : residuals) {
    curve.push_back({static_cast<double>(curve.size() + 1), std::log10(std::max(residual, 1e-17))});
  }
  return figure_of("iteration", "log10 of the residual", curve);
}

Html summary_of(const Results& results) {
  const Settings& settings = results.settings;
  const std::vector<std::int64_t>& shape = results.observables.charge.shape();
  Html items = html("<div><dt>Current</dt><dd>{:.4g} µA</dd></div>", kMicro * results.current());
  items += html("<div><dt>Bias</dt><dd>{:g} V</dd></div>", settings.bias);
  items += html("<div><dt>Temperature</dt><dd>{:g} K</dd></div>", settings.temperature);
  items += html("<div><dt>Blocks × orbitals</dt><dd>{} × {}</dd></div>", shape[0], shape[1]);
  if (!results.residuals.empty())
    items += html("<div><dt>Iterations of GW</dt><dd>{}</dd></div>", results.residuals.size());
  Html summary = html("<dl class='summary'>{}</dl>\n", items);
  if (!results.has_converged()) {
    summary += html(
        "<p class='warning'>GW did not converge: the residual is {:.2g}, and the "
        "tolerance is {:g}.</p>\n",
        results.residuals.back(), settings.gw.tolerance);
  }
  return summary;
}

}  // namespace

std::string render_plots(const Results& results) {
  const Observables& found = results.observables;
  const auto orbitals = static_cast<double>(found.charge.shape()[1]);
  Html figures =
      figure_of("energy, in eV", "transmission", against_energy(found, found.transmission));
  figures += figure_of("energy, in eV", "density of states, for each eV, cell and spin",
                       against_energy(found, found.dos));
  figures += spectral_current_figure(found);
  figures += figure_of("cut", "current, in µA", along_device(found.currents, kMicro));
  figures += figure_of("block", "electrons in the window", along_device(found.charge, 1));
  figures +=
      figure_of("block", "mean potential, in eV", along_device(found.potential, 1 / orbitals));
  if (found.gradient) {
    figures += figure_of("block", "slope of the current, in µA for each eV",
                         along_device(*found.gradient, kMicro));
  }
  if (!results.residuals.empty()) figures += residual_figure(results.residuals);
  const std::string title = "Transport through " + results.name;
  return report::whole_page(title, html("<h1>{}</h1>\n{}<div class='pair'>\n{}</div>\n", title,
                                        summary_of(results), figures));
}

}  // namespace dojo::transport
