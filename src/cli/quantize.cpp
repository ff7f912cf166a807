#include "cli/commands.h"
#include "cli/comparison.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

void print_quantised_layers(const std::vector<quantise::LayerReport>& layers) {
  const auto kilobytes = [](std::size_t bytes) { return std::to_string((bytes + 500) / 1000); };
  const auto time = [](double seconds) { return seconds > 0 ? duration_text(seconds) : ""; };
  std::vector<Row> rows{{"layer", "kB before", "after", "time before", "after", "weights moved by",
                         "output moved by"}};
  for (const quantise::LayerReport& layer : layers) {
    rows.push_back({printable(layer.name), kilobytes(layer.bytes[0]), kilobytes(layer.bytes[1]),
                    time(layer.seconds[0]), time(layer.seconds[1]),
                    layer.left_alone.empty() ? percentage(layer.weight_error) : layer.left_alone,
                    layer.output_error ? percentage(*layer.output_error) : ""});
  }
  for (Row& row : rows) {
    if (!layers.front().output_error) row.pop_back();
  }
  print_table(rows, /*text_columns=*/1);
}

void quantize_checkpoint(const Invocation& invocation, const QuantizeFlags& flags) {
  if (flags.request.activations)
    fail("a language model takes no --activations: they are rounded as it runs, group by group");
  language::QuantiseRequest request{settings_of(invocation), flags.request.calibration,
                                    flags.request.kept, flags.output, invocation.force.is_given};
  request.settings.weights = flags.request.weights;
  request.tell = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
  const language::Quantised report = language::quantise(open_checkpoint(invocation), request);
  if (invocation.json) return print_quantised_checkpoint_json(report, flags.output);
  fmt::print("{} {} went from {} to {}\n{}\n", report.matrices,
             report.matrices == 1 ? "matrix" : "matrices", megabytes(report.bytes_before),
             megabytes(report.bytes_after), flags.output);
}

}  // namespace

void quantize_command(const Invocation& invocation, const QuantizeFlags& flags) {
  if (names_language_model(invocation)) return quantize_checkpoint(invocation, flags);
  const Source source = read_source(invocation.files.front());
  if (!source.is_onnx()) fail("{} is neither an .onnx file nor a language model", source.file);
  if (std::filesystem::path(flags.output).extension() != ".onnx")
    fail("the quantised model's name must end in .onnx, and is {}", in_quotes(flags.output));
  const quantise::Report report = quantise::quantise_model(
      source, flags.request, build_options(invocation.options), flags.output, invocation.force);
  if (invocation.json) return print_quantisation_json(report, flags.output);
  print_quantised_layers(report.layers);
  print_comparison(report.comparison);
  fmt::print("\n{}\n", flags.output);
}

}  // namespace dojo::cli
