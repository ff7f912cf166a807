#include "cli/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "ir/print.h"

namespace dojo::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

void print_document(const Json& fields) {
  Json document{{"version", kFormatVersion}};
  document.update(fields);
  // A path need not be UTF-8.
  fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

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
  return {{"name", built.name},          {"file", built.source.file},
          {"target", built.target.name}, {"threads", built.target.threads},
          {"cached", built.cached},      {"checked", !artifacts.check.empty()},
          {"check", artifacts.check},    {"warnings", artifacts.warnings}};
}

/// JSON has no NaN or infinity, so those are strings.
Json scalar_json(const Array& scalar) {
  if (scalar.type() == Type::Bool) return scalar.integer(0) != 0;
  if (!is_float(scalar.type())) return scalar.integer(0);
  const double value = scalar.real(0);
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
              {"speedup", plain ? Json(*plain / seconds) : Json()},
              {"peak_gflops", benchmark.limits.operations_per_second / 1e9},
              {"peak_gbps", benchmark.limits.bytes_per_second / 1e9},
              {"limited_by", benchmark.limited_by()},
              {"share_of_limit", benchmark.share_of_limit()}});
  return row;
}

}  // namespace

void print_error_json(const std::string& message) { print_document({{"error", message}}); }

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
  Json document = build_json(built);
  for (const std::filesystem::path& file : files) {
    document["files"].push_back(file.string());
  }
  for (const Phase& phase : built.phases) {
    document["seconds"][phase.name] = phase.seconds;
  }
  document["moves"] = built.artifacts.moves;
  print_document(document);
}

void print_bench_json(const std::vector<BenchedKernel>& kernels) {
  Json list = Json::array();
  for (const BenchedKernel& kernel : kernels) {
    list.push_back(bench_json(kernel));
  }
  print_document({{"kernels", list}});
}

}  // namespace dojo::cli
