#include "apps/scaling/law.h"

#include <algorithm>
#include <cmath>

#include "apps/scaling/law_fit.h"
#include "support/error.h"
#include "support/html/page.h"
#include "support/html/plot.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

constexpr const char* kFullPrecision = "full";
constexpr std::size_t kMostPrecisions = 64;
/// A fit that keeps more of its loss than this, from the smallest model to the largest, is flat.
constexpr double kLeastFall = 0.9999;

/// The one of that name in any letter case, which is added if there is none.
template <class Item>
std::size_t place_for(const std::string& name, std::vector<Item>& items,
                      std::string Item::* member) {
  const auto found = std::ranges::find_if(
      items, [&](const Item& item) { return lower_case(item.*member) == lower_case(name); });
  if (found != items.end()) return found - items.begin();
  items.emplace_back().*member = name;
  return items.size() - 1;
}

void put_reference_first(LossLaw& law) {
  static const std::vector<std::string> kFromWidest{"full", "none",     "fp32", "f32", "float32",
                                                    "bf16", "bfloat16", "fp16", "f16", "float16"};
  const auto widest = std::ranges::min_element(law.precisions, {}, [](const Precision& precision) {
    return std::ranges::find(kFromWidest, lower_case(precision.name));
  });
  const auto place = static_cast<std::size_t>(widest - law.precisions.begin());
  std::rotate(law.precisions.begin(), widest, widest + 1);
  for (TrainedModel& model : law.models) {
    if (model.precision <= place) model.precision = (model.precision + 1) % (place + 1);
  }
}

void add_series(const Experiment& experiment, const Series& series, bool has_precision,
                std::vector<LossLaw>& laws) {
  const auto known = experiment.region_words.find(series.region);
  std::vector<std::string> words;
  if (known != experiment.region_words.end()) words = known->second;
  const std::string precision = has_precision ? words.back() : kFullPrecision;
  if (has_precision) words.pop_back();
  LossLaw& law = laws[place_for(fmt::format("{}", fmt::join(words, " ")), laws, &LossLaw::group)];
  const std::size_t number = place_for(precision, law.precisions, &Precision::name);
  if (number >= kMostPrecisions)
    experiment.fail_at_line(series.line,
                            fmt::format("there are over {} precisions", kMostPrecisions));
  for (const auto& [point, losses] : series.values) {
    for (const double loss : losses) {
      if (point.front() <= 0 || loss <= 0)
        fail("{}: parameters and losses must be above 0, and {} has {} and {}", experiment.source,
             in_quotes(series.region), point.front(), loss);
      law.models.push_back({point.front(), loss, number});
    }
  }
}

report::Html law_figure(const LossLaw& law) {
  constexpr int kSegments = 24;
  constexpr std::array kStyles{"own", "expert", "plain", "roof"};
  const auto [smallest, largest] = std::ranges::minmax(law.models, {}, &TrainedModel::parameters);
  const auto [best, worst] = std::ranges::minmax(law.models, {}, &TrainedModel::loss);
  report::Plot plot(report::logarithmic_axis("millions of parameters", smallest.parameters / 1e6,
                                             largest.parameters / 1e6),
                    report::axis_between("loss", best.loss, worst.loss));
  for (std::size_t number = 0; number < law.precisions.size(); ++number) {
    const auto point_at = [&, least = smallest.parameters, most = largest.parameters](int step) {
      const double size = least * std::pow(most / least, static_cast<double>(step) / kSegments);
      return report::Point{size / 1e6, law.loss_at(size, number)};
    };
    const char* const style = kStyles[number % kStyles.size()];
    for (int step = 0; step < kSegments; ++step) {
      plot.line(point_at(step), point_at(step + 1), style);
    }
    const Precision& precision = law.precisions[number];
    plot.key(style, fmt::format("{}: rho = {:.3f}", precision.name, precision.efficiency));
  }
  for (const TrainedModel& model : law.models) {
    plot.dot({model.parameters / 1e6, model.loss}, 3.5, kStyles[model.precision % kStyles.size()],
             fmt::format("{:.0f}: {}", model.parameters, model.loss));
  }
  return plot.figure("Loss against parameters", report::html("{}", law.formula()));
}

}  // namespace

double LossLaw::loss_at(double parameters, std::size_t precision) const {
  return (scale / std::pow(precisions[precision].efficiency * parameters, exponent)) + floor;
}

std::string LossLaw::formula() const {
  return fmt::format("loss = {:.4g} / (rho N)^{:.4g} + {:.4g}", scale, exponent, floor);
}

std::vector<LossLaw> fit_loss_laws(std::string text, const std::string& file, Columns columns) {
  columns.usual_regions = {"optimiser", "optimizer", "precision"};
  columns.usual_parameters = {"parameters", "params", "N"};
  columns.usual_values = {"loss", "test_loss", "test loss", "validation_loss", "val_loss"};
  const Experiment experiment = parse_measurements(std::move(text), file, columns);
  if (experiment.parameters.size() > 1)
    fail("{} has the columns {}; choose that of the parameters with --parameter", file,
         listed(experiment.parameters));
  const std::vector<std::string>& regions = experiment.region_columns;
  const bool has_precision = !regions.empty() && !lower_case(regions.back()).starts_with("optimi");
  std::vector<LossLaw> laws;
  for (const Series& series : experiment.series()) {
    if (series.metric != experiment.series().front().metric)
      fail("{} has several columns of losses; choose one with --value", file);
    add_series(experiment, series, has_precision, laws);
  }
  for (LossLaw& law : laws) {
    if (!determines_law(law))
      fail("{}: a law takes three sizes at one precision{}", file,
           law.group.empty() ? "" : ", and " + in_quotes(law.group) + " has fewer");
    put_reference_first(law);
    fit_law(law);
    const auto [smallest, largest] = std::ranges::minmax(law.models, {}, &TrainedModel::parameters);
    if (law.loss_at(largest.parameters, 0) > kLeastFall * law.loss_at(smallest.parameters, 0))
      fail("{}: the losses{} do not fall as the parameters grow, so no law fits them", file,
           law.group.empty() ? "" : " of " + in_quotes(law.group));
  }
  return laws;
}

std::string render_law_page(const std::string& source, const std::vector<LossLaw>& laws) {
  report::Html figures;
  for (const LossLaw& law : laws) {
    figures += report::html("<div><h2>{}</h2>\n{}</div>\n", law.group, law_figure(law));
  }
  const std::string title = "The scaling laws of " + source;
  return report::whole_page(
      title, report::html("<h1>{}</h1>\n<div class='pair'>\n{}</div>\n", title, figures));
}

}  // namespace dojo::scaling
