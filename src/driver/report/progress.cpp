#include "driver/report/progress.h"

#include <algorithm>
#include <cmath>

#include "frontend/notation/source.h"
#include "support/html/figures.h"
#include "support/html/plot.h"

namespace dojo::report {
namespace {

constexpr std::size_t kMostFaultsListed = 50;
constexpr std::size_t kLongestFault = 2000;

std::string_view fate_phrase(Fate fate) {
  switch (fate) {
    case Fate::Timed: return "was timed";
    case Fate::Wrong: return "gave a wrong result";
    case Fate::Crashed: return "crashed";
    case Fate::Hung: return "ran out of time";
    case Fate::OutOfMemory: return "ran out of memory";
    case Fate::NotCompiled: return "did not compile";
  }
  return "failed";
}

bool has_failed(const Measurement& candidate) { return candidate.fate != Fate::Timed; }

/// Over the expert's. An imported store may hold any numbers at all.
double speed_of(const Measurement& candidate) {
  const double speed = candidate.expert_seconds / candidate.seconds;
  return !has_failed(candidate) && speed > 0 && speed < 1e12 ? speed : 0;
}

double moment_of(const Measurement& candidate) {
  return std::isfinite(candidate.search_seconds) ? std::clamp(candidate.search_seconds, 0.0, 1e12)
                                                 : 0;
}

void draw_best_so_far(Plot& plot, std::vector<Point> points, double end) {
  std::ranges::sort(points, {}, &Point::x);
  Point best{0, 1};
  for (const Point& point : points) {
    if (point.y <= best.y) continue;
    plot.line(best, {point.x, best.y}, "best");
    plot.line({point.x, best.y}, point, "best");
    best = point;
  }
  plot.line(best, {end, best.y}, "best");
}

Html progress_chart(const std::vector<Measurement>& history) {
  std::vector<Point> points;
  points.reserve(history.size());
  for (const Measurement& candidate : history) {
    points.push_back({moment_of(candidate), speed_of(candidate)});
  }
  const double end = std::ranges::max(points, {}, &Point::x).x;
  const double fastest = std::max(1.0, std::ranges::max(points, {}, &Point::y).y);
  const Axis x = linear_axis("Seconds of search", std::max(end, 0.1));
  Plot plot(x, linear_axis("Speed, with the expert's as 1", 1.05 * fastest));
  plot.line({0, 1}, {x.high(), 1}, "guide");
  for (std::size_t at = 0; at < history.size(); ++at) {
    const Measurement& candidate = history[at];
    const std::string name = fmt::format("Candidate {}", at + 1);
    if (has_failed(candidate)) {
      plot.cross(points[at], "fault", fmt::format("{} {}", name, fate_phrase(candidate.fate)));
    } else {
      plot.dot(
          points[at], 3, "candidate",
          fmt::format("{}: {}, {}×", name, duration(candidate.seconds), rounded(points[at].y)));
    }
  }
  draw_best_so_far(plot, points, end);
  plot.key("best", "Best so far");
  plot.key("candidate", "A candidate");
  if (std::ranges::any_of(history, has_failed)) plot.key("fault", "A fault");
  return plot.figure(
      "The speed of each candidate, against the time of search",
      html("{} in {} of search. The quickest was timed at <strong>{}×</strong> the expert's speed. "
           "One timing can be lucky, so the leaders are timed again before one is chosen.",
           notation::counted(history.size(), "candidate"), duration(end), rounded(fastest)));
}

Html fault_list(const std::vector<Measurement>& history) {
  Html items;
  std::size_t faults = 0;
  for (std::size_t at = 0; at < history.size(); ++at) {
    const Measurement& candidate = history[at];
    if (!has_failed(candidate) || ++faults > kMostFaultsListed) continue;
    items +=
        html("<li>Candidate {} {}.<samp>{}{}</samp></li>\n", at + 1, fate_phrase(candidate.fate),
             std::string_view(candidate.fault).substr(0, kLongestFault),
             candidate.fault.size() > kLongestFault ? "…" : "");
  }
  if (faults == 0) return html("<p class='note'>No candidate failed.</p>\n");
  if (faults > kMostFaultsListed)
    items += html("<li>And {} more.</li>", faults - kMostFaultsListed);
  return html("<details><summary>{}</summary><ul class='faults'>\n{}</ul></details>\n",
              notation::counted(faults, "fault"), items);
}

}  // namespace

Html progress_section(const std::vector<Measurement>& history) {
  if (history.empty()) {
    return html(
        "<p>This kernel has not been tuned for these sizes and this machine. To search first, add "
        "<code>--budget 30s</code>.</p>\n");
  }
  return html("{}{}", progress_chart(history), fault_list(history));
}

}  // namespace dojo::report
