#include "cli/bench_model.h"

#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

constexpr double kSecondsOfTiming = 2;

void print_layers(const Build& built, const ModelBenchmark& benchmark) {
  double seconds = 0;
  double operations = 0;
  for (const LayerTiming& layer : benchmark.layers) {
    seconds += layer.seconds;
    operations += layer.operations;
  }
  std::vector<Row> rows{{"layer", "kernel", "time", "share", "GFLOP/s"}};
  for (const LayerTiming& layer : benchmark.layers) {
    rows.push_back({printable(layer.layer), built.entry().kernels[layer.kernel].name,
                    duration_text(layer.seconds),
                    fmt::format("{:.1f}%", 100 * layer.seconds / seconds),
                    fmt::format("{:.1f}", layer.operations / layer.seconds / 1e9)});
  }
  print_table(rows, /*text_columns=*/2);
  const Sizes& sizes = built.entry().typical;
  fmt::print("{}: {} a call{}, {:.1f} GFLOP/s; {} of weights, {} of workspace\n", built.name,
             duration_text(benchmark.timing.median),
             sizes.empty() ? "" : " at " + printable(assignments(sizes)),
             operations / benchmark.timing.median / 1e9, megabytes(built.model->weights.bytes()),
             megabytes(benchmark.workspace_bytes));
}

}  // namespace

void bench_layers(const Invocation& invocation, const BenchFlags& flags) {
  if (invocation.files.size() > 1) fail("a model is timed alone, not with other files");
  const auto [source, options] = read_buildable(invocation, /*is_written=*/false);
  const Build built = build_and_tell(source, options, flags.schedule);
  const ModelBenchmark benchmark = bench_model(built, invocation.options.seed, kSecondsOfTiming);
  if (executor_of(built.target).is_emulated) warn({kEmulatedTimes});
  if (invocation.json) {
    print_model_bench_json(built, benchmark);
  } else {
    print_layers(built, benchmark);
  }
}

}  // namespace dojo::cli
