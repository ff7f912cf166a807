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

}  // namespace

void quantize_command(const Invocation& invocation, const QuantizeFlags& flags) {
  if (names_language_model(invocation)) return quantize_checkpoint(invocation, flags);
  if (!flags.wider.empty() || flags.most_bytes || !flags.page.empty() || flags.is_dry_run)
    fail("--wider, --max-bytes, --report and --dry-run are for language models");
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
