#include "tune/store/exchange.h"

#include <sstream>

#include "tune/store/measurement_json.h"

namespace dojo::store {
namespace {

constexpr std::string_view kFormatName = "dojo store";
constexpr std::int64_t kExportVersion = 1;

Json results_json(const Results& results) {
  Json json{{"kernel", Json::array()},
            {"sizes", results.spelling.fixed},
            {"typical", results.spelling.typical},
            {"processor", results.platform.processor},
            {"target", results.platform.target},
            {"compiler", results.platform.compiler},
            {"threads", results.platform.threads},
            {"best", results.best ? measurement_json(*results.best) : Json()},
            {"measurements", Json::array()}};
  std::istringstream lines(results.spelling.kernel);
  for (std::string line; std::getline(lines, line);) {
    json["kernel"].push_back(line);
  }
  for (const Measurement& measurement : results.history) {
    json["measurements"].push_back(measurement_json(measurement));
  }
  return json;
}

Results results_in(const JsonField& field) {
  Results results{
      .spelling = Spelling{.fixed = field["sizes"].counts(), .typical = field["typical"].counts()},
      .platform = Platform{field["processor"].line(), field["target"].line(),
                           field["compiler"].line(), field["threads"].whole_number(1)}};
  for (const JsonField& line : field["kernel"].elements()) {
    results.spelling.kernel += line.line() + '\n';
  }
  if (!field["best"].is_null()) results.best = measurement_in(field["best"]);
  for (const JsonField& measurement : field["measurements"].elements()) {
    results.history.push_back(measurement_in(measurement));
  }
  return results;
}

}  // namespace

std::string to_export_text(const std::vector<Results>& all) {
  Json document{{"format", kFormatName}, {"version", kExportVersion}, {"tasks", Json::array()}};
  for (const Results& results : all) {
    document["tasks"].push_back(results_json(results));
  }
  return json_text(document, 1) + '\n';
}

std::vector<Results> from_export_text(std::string_view text) {
  const Json json = parse_json(text, "an export of a store");
  if (!json.contains("format") || json.at("format") != kFormatName) {
    fail("it was not written by dojo store export");
  }
  const JsonField document(json, "");
  const std::int64_t version = document["version"].whole_number(1);
  if (version > kExportVersion) {
    fail("it is of version {}, and this Dojo reads up to version {}", version, kExportVersion);
  }
  std::vector<Results> all;
  for (const JsonField& task : document["tasks"].elements()) {
    all.push_back(results_in(task));
  }
  return all;
}

}  // namespace dojo::store
