#include "driver/build/sparsify.h"
#include "cli/arguments.h"
#include "cli/comparison.h"
#include "cli/json.h"
#include "cli/report.h"
#include "core/sparse/model.h"
#include "driver/build/plan_source.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

void print_pruning(const Pruning& pruning) {
  std::vector<Row> rows{{"weights", "outputs", "inputs", "sparsity"}};
  for (const PrunedWeight& weight : pruning.weights) {
    rows.push_back({printable(weight.name), std::to_string(weight.outputs),
                    std::to_string(weight.inputs),
                    weight.left_dense.empty() ? percentage(weight.sparsity) : weight.left_dense});
  }
  print_table(rows, /*text_columns=*/1);
  fmt::print("the pruned matrices are {} sparse\n", percentage(pruning.sparsity()));
  for (const std::filesystem::path& file : pruning.files) {
    fmt::print("{}\n", file.string());
  }
}

Comparison compare_on_samples(const Source& source, const Invocation& invocation,
                              const SparsifyFlags& flags, const Arguments& samples) {
  BuildOptions options = build_options(invocation.options);
  options.typical.insert(samples.sizes.begin(), samples.sizes.end());
  const Source pruned = read_source(flags.output);
  const Build before = build_and_tell(source, options);
  const Build after = build_and_tell(pruned, options);
  if (executor_of(before.target).is_emulated) warn({kEmulatedTimes});
  return compare_models(before, after, samples);
}

}  // namespace

void sparsify_command(const Invocation& invocation, const SparsifyFlags& flags) {
  const Source source = read_source(invocation.files.front());
  if (!source.is_onnx()) fail("{} is not an .onnx file, and only those have weights", source.file);
  if (std::filesystem::path(flags.output).extension() != ".onnx")
    fail("the pruned model's name must end in .onnx, and is {}", in_quotes(flags.output));
  std::optional<Arguments> samples;
  if (!flags.inputs.empty()) {
    const Program interface = read_interface(source, source_options(invocation.options));
    check_input_names(interface, flags.inputs);
    samples = gather_arguments(Signature(interface), flags.inputs);
  }
  const Pruning pruning = sparsify(source, flags.pruning, flags.output, invocation.force);
  if (flags.pruning.block.rows % sparse::kFewestFeatures != 0) {
    warn({fmt::format(
        "a build skips only blocks whose outputs are a multiple of {}, so these may save nothing",
        sparse::kFewestFeatures)});
  }
  if (!invocation.json) print_pruning(pruning);
  std::optional<Comparison> comparison;
  if (samples) comparison = compare_on_samples(source, invocation, flags, *samples);
  if (invocation.json) return print_pruning_json(pruning, comparison);
  if (comparison) print_comparison(*comparison);
}

}  // namespace dojo::cli
