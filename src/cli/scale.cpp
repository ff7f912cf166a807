#include "apps/scaling/kernel.h"

#include "apps/scaling/command.h"
#include "apps/scaling/page.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

scaling::Study study_command(const ScaleFlags& flags) {
  if (!flags.prior.empty() && flags.prior != "none" && flags.prior != scaling::kInstructions)
    fail("a command's prior is instructions or none, not {}", in_quotes(flags.prior));
  scaling::CommandPlan plan{flags.command, flags.variations};
  // A mistake should not come to light only after the runs.
  for (const scaling::NamedPoint& point : flags.predictions) {
    scaling::point_for(scaling::names_of(flags.variations), point);
  }
  if (flags.repeats > 0) plan.repeats = flags.repeats;
  plan.counts = flags.prior != "none";
  plan.tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
  std::vector<std::string> warnings;
  const scaling::Experiment experiment = scaling::measure_command(plan, warnings);
  const bool has_counts = experiment.series().size() > 1;
  // Caches and memory, which no count of instructions sees.
  constexpr double kDrift = 0.03;
  scaling::Study study =
      scaling::study(experiment, {.prior = has_counts ? scaling::kInstructions : "none",
                                  .drift = kDrift,
                                  .points = flags.predictions});
  study.warnings.insert(study.warnings.begin(), warnings.begin(), warnings.end());
  return study;
}

scaling::Study study_file(const Invocation& invocation, const ScaleFlags& flags) {
  const std::string& file = invocation.files.front();
  const std::string extension = scaling::lower_case(std::filesystem::path(file).extension());
  if (extension != ".dojo" && extension != ".onnx" && flags.variations.empty()) {
    scaling::Columns columns = flags.columns;
    columns.prior = flags.prior;
    return scaling::study(scaling::parse_measurements(read_file(file), file, columns),
                          {.prior = flags.prior, .points = flags.predictions});
  }
  if (!flags.prior.empty())
    fail("the prior of a kernel or a model is always its own work and traffic");
  scaling::ScaleRequest request{flags.variations, flags.predictions};
  if (flags.repeats > 0) request.repeats = flags.repeats;
  return scaling::study_kernel(file, invocation.options, request);
}

void print_study(const scaling::Study& study, bool is_in_seconds) {
  const auto amount = [&](double value) {
    return is_in_seconds ? duration_text(value) : fmt::format("{:.4g}", value);
  };
  for (const scaling::ScalingModel& model : study.models) {
    fmt::print("{}: {} = {}{}\n  its shape is from {}\n", printable(model.series.region),
               printable(model.series.metric), model.fits.front().formula(study.parameters),
               is_in_seconds ? " seconds" : "", model.basis);
    for (const scaling::Prediction& each : model.predictions) {
      fmt::print("  at {}: {} (90% interval {} to {})\n",
                 scaling::point_text(study.parameters, each.point), amount(each.value),
                 amount(each.low), amount(each.high));
    }
  }
}

void print_law(const scaling::LossLaw& law, const std::vector<double>& sizes) {
  fmt::print("{}{}{}\n", printable(law.group), law.group.empty() ? "" : ": ", law.formula());
  for (std::size_t number = 0; number < law.precisions.size(); ++number) {
    const scaling::Precision& precision = law.precisions[number];
    fmt::print("  {}: rho = {:.3f}", printable(precision.name), precision.efficiency);
    if (precision.spread) fmt::print(" (spread {:.3f})", *precision.spread);
    for (const double size : sizes) {
      fmt::print("; {:.4g} at N={:g}", law.loss_at(size, number), size);
    }
    fmt::print("\n");
  }
}

void fit_laws(const Invocation& invocation, const ScaleFlags& flags) {
  std::vector<double> sizes;
  for (const scaling::NamedPoint& point : flags.predictions) {
    if (point.size() != 1 || point.begin()->second <= 0)
      fail("a law predicts at a number of parameters, as in --predict N=7e9");
    sizes.push_back(point.begin()->second);
  }
  const std::string& file = invocation.files.front();
  const auto laws = scaling::fit_loss_laws(read_file(file), file, flags.columns);
  if (!flags.output.empty()) write_file(flags.output, scaling::render_law_page(file, laws));
  if (invocation.json) return print_laws_json(laws, sizes);
  for (const scaling::LossLaw& law : laws) {
    print_law(law, sizes);
  }
}

}  // namespace

void scale_command(const Invocation& invocation, const ScaleFlags& flags) {
  require_not_input(flags.output, {invocation.files.begin(), invocation.files.end()});
  require_replaceable(flags.output, FileKind::Page, invocation.force);
  if (flags.fits_law) return fit_laws(invocation, flags);
  const scaling::Study study =
      invocation.files.empty() ? study_command(flags) : study_file(invocation, flags);
  warn(study.warnings);
  if (!invocation.json) print_study(study, !flags.variations.empty());
  if (!flags.output.empty()) {
    // The command that was timed may have written there.
    require_replaceable(flags.output, FileKind::Page, invocation.force);
    write_file(flags.output, render_scaling_page(study));
  }
  if (invocation.json) print_study_json(study);
}

}  // namespace dojo::cli
