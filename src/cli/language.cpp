#include "cli/language.h"

#include "apps/language/library.h"
#include "apps/language/speed.h"
#include "backend/run/limits.h"
#include "cli/json.h"
#include "cli/report.h"
#include "driver/api/model_source.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

Buildable buildable_of(const checkpoint::Checkpoint& checkpoint, const language::Settings& settings,
                       bool is_written) {
  language::Blueprint blueprint = language::blueprint_of(checkpoint, settings);
  if (is_written) warn(language::make_standalone(blueprint, checkpoint));
  return ModelSource::of(blueprint.model, blueprint.options);
}

std::string workload_text(const language::Workload& workload) {
  if (workload.tokens > 1) return fmt::format("a prompt of {} tokens", workload.tokens);
  if (workload.sequences > 1) return fmt::format("decoding {} sequences", workload.sequences);
  return workload.depth > 0 ? fmt::format("decoding after {} tokens", workload.depth) : "decoding";
}

void print_speeds(const LanguageBenchmark& benchmark) {
  std::vector<Row> rows{
      {benchmark.name, "tokens/s", "GB/s", "of bandwidth", "Gop/s", "of f32 peak"}};
  for (const language::Speed& speed : benchmark.speeds) {
    const double bytes = speed.tokens_per_second * speed.bytes_per_token;
    const double operations = speed.tokens_per_second * speed.operations_per_token;
    rows.push_back({workload_text(speed.workload), fmt::format("{:.1f}", speed.tokens_per_second),
                    fmt::format("{:.1f}", bytes / 1e9),
                    fmt::format("{:.0f}%", 100 * bytes / benchmark.bandwidth),
                    fmt::format("{:.0f}", operations / 1e9),
                    fmt::format("{:.0f}%", 100 * operations / benchmark.peak)});
  }
  print_table(rows, /*text_columns=*/1);
  fmt::print(
      "{} of weights. On {} thread{}, this machine reads that much at {:.1f} GB/s, and does {:.0f} "
      "GFLOP/s in f32.\n",
      megabytes(benchmark.weight_bytes), benchmark.threads, benchmark.threads == 1 ? "" : "s",
      benchmark.bandwidth / 1e9, benchmark.peak / 1e9);
}

}  // namespace

bool names_language_model(const Invocation& invocation) {
  const bool is_one = std::ranges::any_of(invocation.files, checkpoint::Checkpoint::names_one);
  if (is_one && invocation.files.size() > 1)
    fail("a language model comes alone, not with other files");
  const language::Settings& settings = invocation.language;
  if (!is_one && (settings.weights || settings.cache || settings.group > 0 || settings.context > 0))
    fail("--weights, --group, --cache and --context are for language models");
  return is_one;
}

language::Settings settings_of(const Invocation& invocation) {
  const Options& options = invocation.options;
  if (!options.sizes.empty() || !options.constants.empty() || !options.shapes.empty() ||
      !options.inout.empty() || !options.kernel.empty()) {
    fail("a language model takes none of --size, --const, --shape, --inout and --kernel");
  }
  language::Settings settings = invocation.language;
  settings.options = options;
  return settings;
}

checkpoint::Checkpoint open_checkpoint(const Invocation& invocation) {
  return checkpoint::Checkpoint::open(invocation.files.front(), checkpoint::progress_on_stderr());
}

language::Blueprint blueprint_for(const checkpoint::Checkpoint& checkpoint,
                                  const Invocation& invocation) {
  language::Settings settings = settings_of(invocation);
  // The seed is for what is generated, and another must not cost another build.
  settings.options.seed = 0;
  settings.on_first_read = [name = checkpoint.name()] {
    fmt::print(stderr, "{}: compiling for this machine; later runs start at once\n", name);
  };
  return language::blueprint_of(checkpoint, settings);
}

language::Network compile_and_tell(const language::Blueprint& blueprint) {
  language::Network network(blueprint);
  warn(network.kernel().warnings());
  return network;
}

Buildable read_buildable(const Invocation& invocation, bool is_written) {
  if (!names_language_model(invocation))
    return {read_source(invocation.files.front()), build_options(invocation.options)};
  return buildable_of(open_checkpoint(invocation), settings_of(invocation), is_written);
}

bundle::CheckpointToPack checkpoint_to_pack(const Invocation& invocation) {
  const checkpoint::Checkpoint checkpoint = open_checkpoint(invocation);
  const language::Settings settings = settings_of(invocation);
  bundle::CheckpointToPack packing{.buildable =
                                       buildable_of(checkpoint, settings, /*is_written=*/true)};
  bundle::PackedLibrary& library = packing.library;
  library.name = packing.buildable.options.name;
  library.signature = "the language model " + printable(checkpoint.name());
  const std::map<std::string, std::filesystem::path> files = checkpoint.files();
  const bool is_folder = files.contains("config.json");
  library.checkpoint = {is_folder ? "model" : "model.gguf", language::settings_text(settings)};
  for (const auto& [name, path] : files) {
    library.data[is_folder ? "model/" + name : "model.gguf"] = map_file(path).view();
  }
  return packing;
}

Buildable read_carried_checkpoint(const std::filesystem::path& path, const std::string& settings,
                                  const std::string& name) {
  if (!std::filesystem::exists(path)) fail("the bundle lacks the checkpoint of {}", name);
  language::Settings read = language::settings_from(settings);
  read.options.name = name;
  return buildable_of(checkpoint::Checkpoint::open(path), read, /*is_written=*/true);
}

void bench_language_model(const Invocation& invocation) {
  constexpr int kRounds = 5;
  const checkpoint::Checkpoint checkpoint = open_checkpoint(invocation);
  const language::Blueprint blueprint = blueprint_for(checkpoint, invocation);
  if (blueprint.architecture.is_encoder)
    fail("{} is an encoder, and decodes nothing; time it with --layers", checkpoint.name());
  const language::Network network = compile_and_tell(blueprint);
  const Target target = targets_of(invocation.options).picked();
  const Compiler compiler = find_compiler(target);
  const std::size_t bytes = network.kernel().weight_bytes();
  const LanguageBenchmark benchmark{
      .name = checkpoint.name(),
      .threads = target.threads,
      .weight_bytes = bytes,
      .speeds = language::measure_speeds(network, kRounds),
      .bandwidth =
          measure_bandwidth(compiler, target, {.bytes_read = static_cast<std::int64_t>(bytes)}),
      .peak = measure_peak(compiler, target, Type::F32)};
  if (invocation.json) return print_language_bench_json(benchmark);
  print_speeds(benchmark);
}

}  // namespace dojo::cli
