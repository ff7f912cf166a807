#include "cli/json.h"

#include <cmath>
#include "driver/tune/strategy.h"

#include "apps/language/prompt_lines.h"
#include "cli/commands.h"
#include "core/ir/print.h"
#include "core/target/file.h"
#include "driver/build/library_files.h"
#include "driver/bundle/record.h"

namespace dojo::cli {
namespace {

constexpr int kFormatVersion = 1;

const char* role_name(Role role) {
  switch (role) {
    case Role::Input: return "input";
    case Role::InOut: return "inout";
    case Role::Result: return "result";
    case Role::Size: return "size";
  }
  internal_error("unknown role");
}

template <class Item>
std::vector<std::string> texts_of(const std::vector<Item>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) {
    texts.push_back(to_text(item));
  }
  return texts;
}

Json kernel_json(const Program& kernel) {
  Json parameters = Json::array();
  for (const Parameter& parameter : kernel.parameters) {
    parameters.push_back({{"name", parameter.buffer.name},
                          {"role", role_name(parameter.role)},
                          {"type", type_name(parameter.buffer.type)},
                          {"shape", texts_of(parameter.buffer.shape)}});
  }
  return {{"name", kernel.name},
          {"parameters", parameters},
          {"sizes", kernel.all_sizes()},
          {"requirements", texts_of(kernel.requirements)}};
}

Json build_json(const Build& built) {
  const Artifacts& artifacts = built.artifacts;
  return {{"name", built.name},
          {"file", built.source.file},
          {"target", built.target.name},
          {"threads", built.target.threads},
          {"cached", built.cached},
          {"checked", !artifacts.check.empty()},
          {"check", artifacts.check},
          {"warnings", artifacts.warnings},
          {"schedule_origin", origin_name(built.origin)}};
}

Json written_build_json(const Build& built, const std::vector<std::filesystem::path>& files) {
  Json document = build_json(built);
  document["files"] = Json::array();
  for (const std::filesystem::path& file : files) {
    document["files"].push_back(file.string());
  }
  if (!files.empty() && built.has_schedule) {
    document["schedule_file"] = schedule_path(built, files.front().parent_path()).string();
  }
  for (const Phase& phase : built.phases) {
    Json& seconds = document["seconds"][phase.name];
    seconds = (seconds.is_null() ? 0 : seconds.get<double>()) + phase.seconds;
  }
  document["moves"] = built.artifacts.moves;
  return document;
}

Json position_json(const Optimised& position) {
  return {{"name", position.program.name},
          {"moves", texts_of(position.schedule)},
          {"program", to_text(position.program)}};
}

const char* ending_name(search::Ending ending) {
  switch (ending) {
    case search::Ending::Budget: return "budget";
    case search::Ending::Measurements: return "measurements";
    case search::Ending::Exhausted: return "exhausted";
    case search::Ending::Interrupted: return "interrupted";
    case search::Ending::Failed: return "failed";
  }
  internal_error("unknown ending");
}

Json search_json(const search::Report& report) {
  Json failures = Json::array();
  for (const Measurement& record : report.faults) {
    failures.push_back({{"fate", store::fate_name(record.fate)},
                        {"fault", record.fault},
                        {"moves", texts_of(record.schedule)}});
  }
  const std::optional<Measurement>& best = report.best;
  return {{"ending", ending_name(report.ending)},
          {"seconds", report.seconds},
          {"phases", report.phases},
          {"timed", report.timed},
          {"duplicates", report.duplicates},
          {"recalled", report.recalled},
          {"failures", failures},
          {"speeds", report.speeds},
          {"best_seconds", best ? Json(best->seconds) : Json()},
          {"expert_seconds", best ? Json(best->expert_seconds) : Json()},
          {"choices", best ? Json(best->choices) : Json()}};
}

/// JSON has no NaN or infinity, so those are strings.
Json scalar_json(const Array& scalar, int position = 0) {
  if (scalar.type() == Type::Bool) return scalar.integer(0) != 0;
  if (is_complex(scalar.type()))
    return Json::array({scalar_json(scalar.parts(), 0), scalar_json(scalar.parts(), 1)});
  if (!is_float(scalar.type())) return scalar.integer(0);
  const double value = scalar.real(position);
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return value;
}

Json bench_json(const BenchedKernel& kernel) {
  const Benchmark& benchmark = kernel.benchmark;
  const double seconds = benchmark.timing.median;
  const std::optional<double>& plain = benchmark.plain_seconds;
  Json row = build_json(kernel.built);
  for (const std::string& warning : benchmark.warnings) {
    row["warnings"].push_back(warning);
  }
  row.update({{"sizes", kernel.sizes},
              {"seconds", seconds},
              {"best_seconds", benchmark.timing.best},
              {"runs", benchmark.timing.runs},
              {"operations", benchmark.work.operations},
              {"bytes", benchmark.bytes()},
              {"gflops", benchmark.work.operations / seconds / 1e9},
              {"gbps", benchmark.bytes() / seconds / 1e9},
              {"plain_seconds", plain ? Json(*plain) : Json()},
              {"speedup", plain ? Json(*plain / seconds) : Json()}});
  if (!benchmark.has_limits()) return row;
  row.update({{"peak_gflops", benchmark.limits.operations_per_second / 1e9},
              {"peak_gbps", benchmark.limits.bytes_per_second / 1e9},
              {"limited_by", benchmark.limited_by()},
              {"share_of_limit", benchmark.share_of_limit()}});
  return row;
}

Json point_json(const scaling::Point& point, const std::vector<std::string>& parameters) {
  Json json;
  for (std::size_t number = 0; number < point.size(); ++number) {
    const double value = point[number];
    const bool is_whole = value == std::round(value) && std::abs(value) < 1e15;
    json[parameters[number]] = is_whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  return json;
}

Json model_json(const scaling::ScalingModel& model, const std::vector<std::string>& parameters) {
  Json json{{"region", model.series.region},
            {"metric", model.series.metric},
            {"formula", model.fits.front().formula(parameters)},
            {"basis", model.basis},
            {"predictions", Json::array()}};
  for (const scaling::Prediction& each : model.predictions) {
    json["predictions"].push_back({{"point", point_json(each.point, parameters)},
                                   {"value", each.value},
                                   {"low", each.low},
                                   {"high", each.high}});
  }
  return json;
}

Json summary_json(const store::Summary& summary) {
  const std::optional<Measurement>& best = summary.best;
  return {{"name", summary.name},
          {"strict", summary.is_strict},
          {"sizes", summary.spelling.fixed},
          {"typical", summary.spelling.typical},
          {"processor", summary.platform.processor},
          {"target", summary.platform.target},
          {"compiler", summary.platform.compiler},
          {"threads", summary.platform.threads},
          {"measurements", summary.measurements},
          {"search_seconds", summary.search_seconds},
          {"seconds", best ? Json(best->seconds) : Json()},
          {"expert_seconds", best ? Json(best->expert_seconds) : Json()},
          {"moves", best ? Json(texts_of(best->schedule)) : Json()}};
}

Json comparison_json(const Comparison& comparison) {
  Json outputs = Json::array();
  for (const OutputChange& change : comparison.outputs) {
    outputs.push_back(
        {{"name", change.name}, {"relative", change.relative}, {"largest", change.largest}});
  }
  return {{"seconds", comparison.seconds},
          {"weight_bytes", comparison.weight_bytes},
          {"outputs", outputs}};
}

}  // namespace

void print_targets_json(const std::vector<TargetStatus>& statuses) {
  Json list = Json::array();
  for (const auto& [target, compiler, can_compile, executor] : statuses) {
    list.push_back({{"name", target.name},
                    {"file", Json::parse(to_target_file(target))},
                    {"compiler", can_compile ? Json(compiler) : Json()},
                    {"runs", executor.can_run()},
                    {"runner", executor.runner},
                    {"emulated", executor.is_emulated},
                    {"obstacle", can_compile ? executor.obstacle : compiler}});
  }
  print_document({{"processor", processor_model()}, {"targets", list}});
}

void print_gradient_json(const Gradient& gradient) {
  const auto& bytes = gradient.workspace_bytes;
  print_document({{"name", gradient.name},
                  {"program", gradient.text},
                  {"plan", gradient.plan},
                  {"workspace_bytes", bytes ? Json(*bytes) : Json()}});
}

void print_model_json(const std::string& name, const std::string& text) {
  print_document({{"name", name}, {"program", text}});
}

void print_generation_json(const Generated& generated) {
  const language::Output& output = generated.output;
  print_document({{"text", output.text},
                  {"tokens", output.tokens},
                  {"finish_reason", language::finish_reason(output.ending.value())},
                  {"prompt_tokens", generated.prompt_tokens},
                  {"first_token_seconds", generated.first_token_seconds},
                  {"seconds", generated.seconds}});
}

void print_generated_file_json(const std::string& file,
                               const std::vector<language::Output>& outputs) {
  std::size_t tokens = 0;
  for (const language::Output& output : outputs) {
    tokens += output.tokens.size();
  }
  print_document({{"file", file}, {"prompts", outputs.size()}, {"generated_tokens", tokens}});
}

void print_document(const Json& fields) {
  Json document{{"version", kFormatVersion}};
  document.update(fields);
  fmt::print("{}\n", json_text(document, 2));
}

void print_language_bench_json(const LanguageBenchmark& benchmark) {
  Json document{{"name", benchmark.name},
                {"threads", benchmark.threads},
                {"weight_bytes", benchmark.weight_bytes},
                {"bandwidth_bytes_per_second", benchmark.bandwidth},
                {"peak_operations_per_second", benchmark.peak}};
  for (const language::Speed& speed : benchmark.speeds) {
    document[speed.workload.name] = {{"sequences", speed.workload.sequences},
                                     {"tokens", speed.workload.tokens},
                                     {"depth", speed.workload.depth},
                                     {"tokens_per_second", speed.tokens_per_second},
                                     {"rounds", speed.rounds},
                                     {"bytes_per_token", speed.bytes_per_token},
                                     {"operations_per_token", speed.operations_per_token}};
  }
  print_document(document);
}

void print_error_json(const std::string& message) { print_document({{"error", message}}); }

void print_script_json(const std::string& script) { print_document({{"script", script}}); }

void print_check_json(const std::string& file, const std::vector<Program>& kernels) {
  Json list = Json::array();
  for (const Program& kernel : kernels) {
    list.push_back(kernel_json(kernel));
  }
  print_document({{"file", file}, {"kernels", list}});
}

void print_run_json(const Build& built, const Arguments& arguments,
                    const std::map<std::string, std::string>& files) {
  Json outputs = Json::object();
  for (const Parameter& parameter : built.program.parameters) {
    if (parameter.role != Role::Result && parameter.role != Role::InOut) continue;
    const std::string& name = parameter.buffer.name;
    const Array& array = arguments.arrays.at(name);
    Json output{{"type", type_name(array.type())}, {"shape", array.shape()}};
    if (array.shape().empty()) output["value"] = scalar_json(array);
    if (files.contains(name)) output["file"] = files.at(name);
    outputs[name] = output;
  }
  Json document = build_json(built);
  document.update({{"sizes", arguments.sizes}, {"outputs", outputs}});
  print_document(document);
}

void print_build_json(const Build& built, const std::vector<std::filesystem::path>& files) {
  print_document(written_build_json(built, files));
}

void print_model_bench_json(const Build& built, const ModelBenchmark& benchmark) {
  Json layers = Json::array();
  for (const LayerTiming& layer : benchmark.layers) {
    layers.push_back({{"layer", layer.layer},
                      {"kernel", built.entry().kernels[layer.kernel].name},
                      {"seconds", layer.seconds},
                      {"operations", layer.operations}});
  }
  Json document = build_json(built);
  document.update({{"sizes", built.entry().typical},
                   {"seconds", benchmark.timing.median},
                   {"best_seconds", benchmark.timing.best},
                   {"runs", benchmark.timing.runs},
                   {"weights_bytes", built.model->weights.bytes()},
                   {"workspace_bytes", benchmark.workspace_bytes},
                   {"layers", layers}});
  print_document(document);
}

void print_explain_json(const Build& built, const std::filesystem::path& page) {
  Json document = written_build_json(built, {});
  document["files"].push_back(page.string());
  print_document(document);
}

void print_pack_json(const bundle::Packed& packed, const PackFlags& flags) {
  print_document({{"bundle", flags.directory},
                  {"kind", flags.kind},
                  {"digest", packed.image.digest},
                  {"bytes", packed.image.bytes},
                  {"layers", packed.image.layers},
                  {"libraries", packed.libraries},
                  {"targets", packed.targets},
                  {"warnings", packed.warnings}});
}

void print_study_json(const scaling::Study& study) {
  Json models = Json::array();
  for (const scaling::ScalingModel& model : study.models) {
    models.push_back(model_json(model, study.parameters));
  }
  print_document(
      {{"parameters", study.parameters}, {"models", models}, {"warnings", study.warnings}});
}

void print_deployment_json(const bundle::Deployment& deployment) {
  print_document(bundle::deployment_json(deployment));
}

void print_tune_json(const cluster::JointTuning& joint, const SearchOptions& options,
                     const std::vector<std::filesystem::path>& files) {
  const Tuning& tuning = joint.tuning;
  Json document = written_build_json(tuning.built, files);
  document["search"] = {
      {"method", options.method}, {"budget", options.budget}, {"sizes", tuning.sizes}};
  const std::optional<std::filesystem::path> policy = policy_file_for(options);
  document["search"]["policy"] = policy ? Json(policy->string()) : Json();
  document["search"].update(search_json(tuning.report));
  for (const cluster::RankAccount& rank : joint.ranks) {
    document["search"]["ranks"].push_back({{"host", rank.host},
                                           {"processor", rank.platform.processor},
                                           {"target", rank.platform.target},
                                           {"threads", rank.platform.threads},
                                           {"timed", rank.timed},
                                           {"busy_seconds", rank.busy_seconds}});
  }
  print_document(document);
}

void print_learning_json(const Learning& learning) {
  print_document({{"file", learning.file.string()},
                  {"encoder", learning.policy.encoder},
                  {"tasks", learning.policy.tasks},
                  {"measurements", learning.policy.measurements},
                  {"moves", learning.moves},
                  {"warnings", learning.warnings}});
}

void print_pruning_json(const Pruning& pruning, const std::optional<Comparison>& comparison) {
  Json document{{"files", Json::array()},
                {"sparsity", pruning.sparsity()},
                {"weights", Json::array()},
                {"comparison", nullptr}};
  for (const std::filesystem::path& file : pruning.files) {
    document["files"].push_back(file.string());
  }
  for (const PrunedWeight& weight : pruning.weights) {
    document["weights"].push_back({{"name", weight.name},
                                   {"outputs", weight.outputs},
                                   {"inputs", weight.inputs},
                                   {"sparsity", weight.sparsity},
                                   {"left_dense", weight.left_dense}});
  }
  if (comparison) document["comparison"] = comparison_json(*comparison);
  print_document(document);
}

void print_quantisation_json(const quantise::Report& report, const std::string& file) {
  Json layers = Json::array();
  for (const quantise::LayerReport& layer : report.layers) {
    layers.push_back({{"name", layer.name},
                      {"left_alone", layer.left_alone},
                      {"bytes", layer.bytes},
                      {"seconds", layer.seconds},
                      {"weight_error", layer.weight_error},
                      {"output_error", layer.output_error ? Json(*layer.output_error) : Json()}});
  }
  print_document({{"files", Json::array({file})},
                  {"samples", report.samples},
                  {"layers", layers},
                  {"comparison", comparison_json(report.comparison)}});
}

void print_moves_json(const Program& program, const std::vector<Move>& moves) {
  print_document({{"name", program.name}, {"moves", texts_of(moves)}});
}

void print_position_json(const Optimised& position) { print_document(position_json(position)); }

void print_play_json(const Optimised& position, std::optional<double> seconds) {
  Json document = position_json(position);
  document["seconds"] = seconds ? Json(*seconds) : Json();
  print_document(document);
}

void print_bench_json(const std::vector<BenchedKernel>& kernels) {
  Json list = Json::array();
  for (const BenchedKernel& kernel : kernels) {
    list.push_back(bench_json(kernel));
  }
  print_document({{"kernels", list}});
}

void print_store_list_json(const std::vector<store::Summary>& summaries,
                           const std::vector<std::string>& warnings) {
  Json list = Json::array();
  for (const store::Summary& summary : summaries) {
    list.push_back(summary_json(summary));
  }
  print_document({{"tasks", list}, {"warnings", warnings}});
}

void print_store_tally_json(const store::Tally& tally, const std::vector<std::string>& warnings) {
  print_document({{"tasks", tally.tasks},
                  {"measurements", tally.measurements},
                  {"bests", tally.bests},
                  {"warnings", warnings}});
}

void print_cache_json(const std::filesystem::path& root, std::int64_t limit,
                      const CacheSurvey& survey) {
  Json sections = Json::array();
  for (const auto& [name, usage] : survey.sections) {
    sections.push_back({{"name", name}, {"entries", usage.entries}, {"bytes", usage.bytes}});
  }
  print_document({{"directory", root.string()},
                  {"limit", limit},
                  {"entries", survey.held.entries},
                  {"bytes", survey.held.bytes},
                  {"sections", sections},
                  {"removed_entries", survey.removed.entries},
                  {"removed_bytes", survey.removed.bytes}});
}

}  // namespace dojo::cli
