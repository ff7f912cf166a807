#include "apps/scaling/page.h"

#include <algorithm>
#include <cmath>

#include "support/html/page.h"
#include "support/html/plot.h"

namespace dojo {
namespace report {
namespace {

/// A model along one parameter, with the others held as they are at one point.
class Slice {
 public:
  Slice(const scaling::ScalingModel& model, std::size_t parameter, scaling::Point anchor)
      : model_(model), parameter_(parameter), anchor_(std::move(anchor)) {
    constexpr int kSegments = 24;
    std::vector<double> values = scaling::values_of(model.series, parameter);
    for (const scaling::Prediction& prediction : model.predictions) {
      values.push_back(prediction.point[parameter]);
    }
    const auto [least, most] = std::ranges::minmax(values);
    scaling::Point point = anchor_;
    for (int step = 0; step <= kSegments; ++step) {
      const double share = static_cast<double>(step) / kSegments;
      point[parameter] =
          least > 0 ? least * std::pow(most / least, share) : std::lerp(least, most, share);
      curve_.push_back(model.predict(point));
    }
  }

  Html figure(const std::vector<std::string>& names) const {
    const std::string& metric = model_.series.metric;
    Plot plot(
        axis_for(names[parameter_], {along(curve_.front().point), along(curve_.back().point)}),
        axis_for(metric, heights()));
    for (std::size_t step = 1; step < curve_.size(); ++step) {
      const scaling::Prediction& from = curve_[step - 1];
      const scaling::Prediction& to = curve_[step];
      plot.line({along(from.point), from.low}, {along(to.point), to.low}, "guide");
      plot.line({along(from.point), from.high}, {along(to.point), to.high}, "guide");
      plot.line({along(from.point), from.value}, {along(to.point), to.value}, "best");
    }
    for (const auto& [point, values] : model_.series.values) {
      for (const double value : lies_here(point) ? values : std::vector<double>{}) {
        plot.dot({along(point), value}, 3.5, "candidate",
                 fmt::format("{}: {:.4g}", scaling::point_text(names, point), value));
      }
    }
    for (const scaling::Prediction& each : model_.predictions) {
      if (lies_here(each.point))
        plot.dot({along(each.point), each.value}, 5, "expert",
                 fmt::format("{}: {:.4g}", scaling::point_text(names, each.point), each.value));
    }
    plot.key("candidate", "measured");
    plot.key("best", "model");
    plot.key("guide", "90% interval");
    if (!model_.predictions.empty()) plot.key("expert", "predicted");
    return plot.figure(fmt::format("{} against {}", metric, names[parameter_]), caption(names));
  }

 private:
  static Axis axis_for(const std::string& title, const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    if (least > 0 && most > 4 * least) return logarithmic_axis(title, least, most);
    return linear_axis(title, most > 0 ? most : 1);
  }

  double along(const scaling::Point& point) const { return point[parameter_]; }

  bool lies_here(scaling::Point point) const {
    point[parameter_] = anchor_[parameter_];
    return point == anchor_;
  }

  std::vector<double> heights() const {
    std::vector<double> all;
    for (const auto& [point, values] : model_.series.values) {
      if (lies_here(point)) all.insert(all.end(), values.begin(), values.end());
    }
    for (const scaling::Prediction& each : curve_) {
      if (std::isfinite(each.high)) all.insert(all.end(), {each.value, each.high});
    }
    return all;
  }

  Html caption(std::vector<std::string> names) const {
    scaling::Point others = anchor_;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(parameter_));
    names.erase(names.begin() + static_cast<std::ptrdiff_t>(parameter_));
    return names.empty() ? Html{} : html("At {}.", scaling::point_text(names, others));
  }

  const scaling::ScalingModel& model_;
  std::size_t parameter_;
  scaling::Point anchor_;
  std::vector<scaling::Prediction> curve_;
};

Html model_section(const scaling::ScalingModel& model, const std::vector<std::string>& names) {
  Html section = html(
      "<h2>{}</h2>\n<p><code>{} = {}</code></p>\n<p class='note'>Its shape is from {}.</p>\n",
      model.series.region, model.series.metric, model.fits.front().formula(names), model.basis);
  for (const scaling::Prediction& each : model.predictions) {
    section += html("<p>At {}: <b>{:.4g}</b>, and from {:.4g} to {:.4g} with 90% confidence.</p>\n",
                    scaling::point_text(names, each.point), each.value, each.low, each.high);
  }
  Html figures;
  for (std::size_t parameter = 0; parameter < names.size(); ++parameter) {
    if (scaling::values_of(model.series, parameter).size() == 1) continue;
    figures += Slice(model, parameter, model.series.values.rbegin()->first).figure(names);
  }
  section += html("<div class='pair'>\n{}</div>\n", figures);
  return section;
}

}  // namespace
}  // namespace report

std::string render_scaling_page(const scaling::Study& study) {
  using report::html;
  report::Html body = html("<h1>How {} scales</h1>\n", study.source);
  for (const std::string& warning : study.warnings) {
    body += html("<p class='warning'>{}</p>\n", warning);
  }
  for (const scaling::ScalingModel& model : study.models) {
    body += report::model_section(model, study.parameters);
  }
  return report::whole_page(fmt::format("How {} scales", study.source), body);
}

}  // namespace dojo
