#include <algorithm>
#include <functional>

#include "apps/language/error_report.h"
#include "support/html/page.h"
#include "support/html/plot.h"

namespace dojo::language {
namespace {

using report::Html;
using report::html;

struct StageCurve {
  const char* meaning;
  const char* style;
  std::function<double(const StageReport&)> value;
};

/// On a logarithmic axis, which has no place for a value of 0.
Html stage_figure(const char* title, const std::vector<StageCurve>& curves,
                  const std::vector<StageReport>& stages) {
  std::vector<double> values;
  for (const StageCurve& curve : curves) {
    std::ranges::transform(stages, std::back_inserter(values), curve.value);
  }
  if (std::erase_if(values, [](double value) { return value <= 0; }); values.empty()) return {};
  const auto [least, most] = std::ranges::minmax(values);
  report::Plot plot(report::linear_axis("stage", static_cast<double>(stages.size() - 1)),
                    report::logarithmic_axis(title, least, most));
  for (const StageCurve& curve : curves) {
    std::optional<report::Point> before;
    for (std::size_t number = 0; number < stages.size(); ++number) {
      const report::Point point{static_cast<double>(number), curve.value(stages[number])};
      if (point.y <= 0) continue;
      if (before) plot.line(*before, point, curve.style);
      plot.dot(point, 2.5, curve.style, fmt::format("{}: {:.3g}", stages[number].name, point.y));
      before = point;
    }
    plot.key(curve.style, curve.meaning);
  }
  return plot.figure(fmt::format("The {} at each stage", title), {});
}

Html error_figures(const std::vector<StageReport>& stages) {
  const auto gain = [](const StageReport& stage) { return stage.gain.value_or(0); };
  const auto kurtosis = [](const StageReport& stage) { return stage.outliers.kurtosis; };
  const auto ratio = [](const StageReport& stage) { return stage.outliers.max_to_median; };
  const auto interaction = [](const StageReport& stage) { return std::abs(stage.interaction); };
  return html(
      "{}<div class='pair'>\n{}{}</div>\n",
      stage_figure("relative error",
                   {{"total", "roof", &StageReport::total},
                    {"inherited", "own", &StageReport::inherited},
                    {"new", "expert", &StageReport::added},
                    {"interaction, without its sign", "plain", interaction}},
                   stages),
      stage_figure("gain", {{"gain", "own", gain}}, stages),
      stage_figure("outliers", {{"kurtosis", "own", kurtosis}, {"max to median", "expert", ratio}},
                   stages));
}

Html table_row(const std::string& name, const std::vector<std::optional<double>>& numbers) {
  Html cells = html("<th>{}</th>", name);
  for (const std::optional<double>& number : numbers) {
    cells += html("<td>{}</td>", number ? fmt::format("{:.3g}", *number) : "");
  }
  return html("<tr>{}</tr>\n", cells);
}

Html titled_table(const char* title, const std::vector<const char*>& columns, const Html& rows) {
  Html heads;
  for (const char* column : columns) {
    heads += html("<td><b>{}</b></td>", column);
  }
  return html("<h2>{}</h2>\n<table class='times'>\n<tr><th></th>{}</tr>\n{}</table>\n", title,
              heads, rows);
}

Html error_tables(const std::vector<StageReport>& stages) {
  Html stage_rows;
  std::vector<MatrixReport> matrices;
  for (const StageReport& stage : stages) {
    stage_rows +=
        table_row(stage.name, {stage.inherited, stage.added, stage.interaction, stage.total,
                               stage.gain, stage.outliers.kurtosis, stage.outliers.max_to_median});
    matrices.insert(matrices.end(), stage.matrices.begin(), stage.matrices.end());
  }
  std::ranges::sort(matrices, std::greater(), &MatrixReport::final_error);
  Html matrix_rows;
  for (const MatrixReport& matrix : matrices) {
    std::vector<std::optional<double>> cells{matrix.bits, matrix.final_error,
                                             matrix.weights.kurtosis};
    if (matrix.inputs)
      cells.insert(cells.end(), {matrix.inputs->kurtosis, matrix.inputs->max_to_median});
    matrix_rows += table_row(matrix.name, cells);
  }
  Html tables = titled_table(
      "Stages", {"inherited", "new", "interaction", "total", "gain", "kurtosis", "max to median"},
      stage_rows);
  return tables += titled_table("Matrices, from the worst",
                                {"bits", "error at the end", "kurtosis", "its inputs' kurtosis",
                                 "their max to median"},
                                matrix_rows);
}

}  // namespace

std::string render_error_page(const std::string& model, const ErrorReport& report) {
  const std::string title = "Where quantisation hurts " + model;
  Html summary = html("<div><dt>Error at the end</dt><dd>{:.3g}</dd></div>", report.final_error());
  if (const auto& predictions = report.predictions) {
    summary += html(
        "<div><dt>KL divergence</dt><dd>{:.3g}</dd></div>"
        "<div><dt>Loss</dt><dd>{:.3f} to {:.3f}</dd></div>",
        predictions->divergence, predictions->loss_before, predictions->loss_after);
  }
  return report::whole_page(
      title,
      html("<h1>{}</h1>\n<dl class='summary'>{}</dl>\n<p class='note'>On {} tokens. An error "
           "is a squared distance over the squared length of the exact output.</p>\n{}{}",
           title, summary, report.tokens, error_figures(report.stages),
           error_tables(report.stages)));
}

}  // namespace dojo::language
