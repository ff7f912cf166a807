#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

void print_errors(const language::ErrorReport& report) {
  const auto figure = [](double value) { return fmt::format("{:.3g}", value); };
  const auto error = [](double value) { return fmt::format("{:.2e}", value); };
  std::vector<Row> rows{
      {"layer", "inherited", "new", "interaction", "total", "gain", "kurtosis", "max/median"}};
  for (const language::StageReport& stage : report.stages) {
    rows.push_back({stage.name, error(stage.inherited), error(stage.added),
                    error(stage.interaction), error(stage.total),
                    stage.gain ? fmt::format("{:.2f}", *stage.gain) : "",
                    figure(stage.outliers.kurtosis), figure(stage.outliers.max_to_median)});
  }
  print_table(rows, /*text_columns=*/1);
  if (const auto& predictions = report.predictions) {
    fmt::print("on {} tokens the loss goes from {:.4f} to {:.4f}, with a KL divergence of {:.3g}\n",
               report.tokens, predictions->loss_before, predictions->loss_after,
               predictions->divergence);
  }
}

language::QuantiseRequest request_of(const Invocation& invocation, const QuantizeFlags& flags) {
  const std::optional<Type> activations = flags.request.activations;
  if (activations && (!flags.is_dry_run || flags.most_bytes)) {
    fail(
        "a language model's activations are rounded as it runs, group by group; --activations only "
        "simulates fewer bits, with --dry-run and without --max-bytes");
  }
  language::QuantiseRequest request{
      .settings = settings_of(invocation),
      .calibration = flags.request.calibration,
      .kept = flags.request.kept,
      .wider = flags.wider,
      .most_bytes = flags.most_bytes,
      .input_bits = activations ? bit_size(*activations) : 0,
      .folder = flags.output,
      .force = invocation.force.is_given,
      .tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }};
  request.settings.weights = flags.request.weights;
  return request;
}

/// The work takes minutes, so a place that cannot be written should show before it.
void require_room_for_page(const checkpoint::Checkpoint& checkpoint, const Invocation& invocation,
                           const QuantizeFlags& flags) {
  namespace fs = std::filesystem;
  std::vector<fs::path> inputs{flags.request.calibration};
  for (const auto& [name, path] : checkpoint.files()) {
    inputs.push_back(path);
  }
  require_not_input(flags.page, inputs);
  require_replaceable(flags.page, FileKind::Page, invocation.force);
  const fs::path page = fs::weakly_canonical(fs::absolute(flags.page));
  const bool is_in_output =
      !flags.output.empty() &&
      page.parent_path() == fs::weakly_canonical(fs::absolute(flags.output) / "any").parent_path();
  if (is_in_output && page.extension() != ".html")
    fail("a page beside the model must end in .html, and is {}", in_quotes(flags.page));
  if (!is_in_output && !fs::exists(page)) StagedFiles().add(flags.page, {});
}

}  // namespace

void quantize_checkpoint(const Invocation& invocation, const QuantizeFlags& flags) {
  const language::QuantiseRequest request = request_of(invocation, flags);
  const checkpoint::Checkpoint checkpoint = open_checkpoint(invocation);
  if (!flags.page.empty()) require_room_for_page(checkpoint, invocation, flags);
  const language::Quantised report = language::quantise(checkpoint, request);
  if (report.errors && !flags.page.empty())
    write_file(flags.page, language::render_error_page(checkpoint.name(), *report.errors));
  if (invocation.json) return print_quantised_checkpoint_json(report, flags.output);
  if (report.errors) print_errors(*report.errors);
  for (const std::string& name : report.wider) {
    fmt::print("kept wider: {}\n", printable(name));
  }
  if (request.input_bits == 0) {
    fmt::print("{} {} went from {} to {}\n", report.matrices,
               report.matrices == 1 ? "matrix" : "matrices", megabytes(report.bytes_before),
               megabytes(report.bytes_after));
  }
  for (const std::string& written : {flags.page, flags.output}) {
    if (!written.empty()) fmt::print("{}\n", written);
  }
}

}  // namespace dojo::cli
