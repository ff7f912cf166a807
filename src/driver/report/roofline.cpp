#include "driver/report/roofline.h"

#include <algorithm>

#include "support/html/figures.h"
#include "support/html/plot.h"

namespace dojo::report {
namespace {

constexpr double kGiga = 1e9;

struct Contender {
  std::string_view name;
  std::string_view style;
  double seconds = 0;
};

std::vector<Contender> contenders_of(const Speeds& speeds) {
  std::vector<Contender> contenders;
  if (speeds.plain_seconds) contenders.push_back({"Plain loops", "plain", *speeds.plain_seconds});
  if (speeds.expert_seconds) contenders.push_back({"The expert", "expert", *speeds.expert_seconds});
  contenders.push_back({"This schedule", "own", speeds.seconds});
  return contenders;
}

std::string operation_unit(const Work& work) { return is_float(work.type) ? "FLOP" : "OP"; }

Html roofline_caption(const Speeds& speeds) {
  const std::string unit = operation_unit(speeds.work);
  return html(
      "A call needs at least {} and moves at least {}, so <strong>{}</strong> limits it. The roof "
      "is what this machine was measured to do: {} in {}, and {} for arrays of this size.",
      amount(speeds.work.operations, unit), amount(speeds.bytes(), "B"),
      speeds.compute_seconds() > speeds.memory_seconds() ? "arithmetic" : "memory",
      amount(speeds.operations_per_second, unit + "/s"), type_name(speeds.work.type),
      amount(speeds.bytes_per_second, "B/s"));
}

Html roofline_chart(const Speeds& speeds) {
  const std::string unit = operation_unit(speeds.work);
  const double operations = speeds.work.operations;
  const double intensity = operations / speeds.bytes();
  const double peak = speeds.operations_per_second / kGiga;
  const double bandwidth = speeds.bytes_per_second / kGiga;
  const double ridge = peak / bandwidth;
  const std::vector<Contender> contenders = contenders_of(speeds);
  const auto [quickest, slowest] = std::ranges::minmax(contenders, {}, &Contender::seconds);
  const auto rate_of = [&](const Contender& one) { return operations / one.seconds / kGiga; };

  const Axis x = logarithmic_axis(unit + " for each byte", std::min(intensity, ridge) / 2,
                                  std::max(intensity, ridge) * 2);
  const Axis y = logarithmic_axis("G" + unit + "/s", std::min(rate_of(slowest), peak / 4) / 1.2,
                                  std::max(rate_of(quickest), peak) * 1.1);
  Plot plot(x, y);
  const double start = std::max(x.low(), y.low() / bandwidth);
  plot.line({start, start * bandwidth}, {ridge, peak}, "roof");
  plot.line({ridge, peak}, {x.high(), peak}, "roof");
  plot.line({intensity, y.low()}, {intensity, std::min(peak, intensity * bandwidth)}, "guide");
  for (const Contender& one : contenders) {
    const std::string rate = amount(operations / one.seconds, unit + "/s");
    plot.dot({intensity, rate_of(one)}, one.style == "expert" ? 8 : 5, one.style,
             fmt::format("{}: {}", one.name, rate));
    plot.key(one.style, fmt::format("{}, {}", one.name, rate));
  }
  return plot.figure("The roofline, with this kernel on it", roofline_caption(speeds));
}

Html times_table(const Speeds& speeds) {
  std::vector<Contender> contenders = contenders_of(speeds);
  contenders.push_back({"The limit", "roof", speeds.least_seconds()});
  Html rows;
  for (const Contender& one : contenders) {
    const double share = 100 * speeds.least_seconds() / one.seconds;
    rows += html(
        "<tr><th scope='row'>{}</th><td>{}</td><td>{:.{}f}%</td><td class='bar'><svg "
        "aria-hidden='true'><rect class='{}' width='{:.2f}%' height='100%' "
        "rx='2'/></svg></td></tr>\n",
        one.name, duration(one.seconds), share, share < 10 ? 1 : 0, one.style,
        std::clamp(share, 0.5, 100.0));
  }
  return html("<table class='times'>\n{}</table>\n", rows);
}

}  // namespace

Html roofline_section(const Speeds& speeds) {
  if (speeds.least_seconds() == 0) {
    return html("<p>At these sizes there is no work to do, so there is no limit to draw.</p>\n");
  }
  if (speeds.work.operations == 0 || speeds.bytes() == 0) {
    return html(
        "<p>This kernel does no arithmetic on data, so only memory limits it. A call moves at "
        "least {}, and this machine was measured to move {} for arrays of this size.</p>\n{}",
        amount(speeds.bytes(), "B"), amount(speeds.bytes_per_second, "B/s"), times_table(speeds));
  }
  return html("{}{}", roofline_chart(speeds), times_table(speeds));
}

}  // namespace dojo::report
