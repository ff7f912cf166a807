#include "store/exchange.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

namespace dojo::store {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "dojo store";
constexpr std::int64_t kExportVersion = 1;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr int kDeepestNesting = 16;

Json measurement_json(const Measurement& measurement) {
  Json json{{"program", measurement.program},
            {"fate", fate_name(measurement.fate)},
            {"seconds", measurement.seconds},
            {"expert_seconds", measurement.expert_seconds},
            {"search_seconds", measurement.search_seconds},
            {"fault", measurement.fault},
            {"choices", measurement.choices},
            {"extra_moves", measurement.extra_moves},
            {"schedule", Json::array()}};
  for (const Move& move : measurement.schedule) {
    json["schedule"].push_back(to_text(move));
  }
  return json;
}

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

/// Of UTF-8, where the second block of control characters is C2 80 to C2 9F.
bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && byte < 0xA0)) return true;
    previous = byte;
  }
  return false;
}

/// A value of the document, and the way to it. Reading it as what it is not is an Error.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  bool is_null() const { return json_.is_null(); }

  Field operator[](const std::string& name) const {
    expect(json_.is_object(), "an object");
    const std::string path = path_.empty() ? name : path_ + "." + name;
    if (!json_.contains(name)) fail("{} is missing", path);
    return {json_.at(name), path};
  }

  std::vector<Field> elements() const {
    expect(json_.is_array(), "a list");
    std::vector<Field> fields;
    for (const Json& element : json_) {
      fields.emplace_back(element, fmt::format("{}[{}]", path_, fields.size()));
    }
    return fields;
  }

  std::map<std::string, Field> members() const {
    expect(json_.is_object(), "an object");
    std::map<std::string, Field> fields;
    for (const auto& [name, member] : json_.items()) {
      expect(!has_control_character(name), "an object whose keys have no control characters");
      fields.emplace(name, Field(member, path_ + "." + name));
    }
    return fields;
  }

  std::string text() const {
    expect(json_.is_string(), "a string");
    return json_.get<std::string>();
  }

  /// Safe to print.
  std::string line() const {
    std::string content = text();
    expect(!has_control_character(content), "one line with no control characters");
    return content;
  }

  std::int64_t whole_number(std::int64_t least, std::int64_t most = kLargest) const {
    const std::int64_t value = json_.is_number_integer() ? json_.get<std::int64_t>() : -1;
    expect(value >= least, fmt::format("a whole number of at least {}", least));
    expect(value <= most, fmt::format("at most {}", most));
    return value;
  }

  double seconds() const {
    expect(json_.is_number() && json_.get<double>() >= 0, "a number of seconds");
    return json_.get<double>();
  }

  void expect(bool holds, std::string_view what) const {
    if (!holds) fail("{} must be {}", path_, what);
  }

 private:
  const Json& json_;
  std::string path_;
};

Measurement measurement_in(const Field& field) {
  const std::optional<Fate> fate = fate_named(field["fate"].text());
  field["fate"].expect(fate.has_value(), "timed, or the name of a failure");
  Measurement measurement{.program = field["program"].line(),
                          .fate = fate.value_or(Fate::Timed),
                          .seconds = field["seconds"].seconds(),
                          .expert_seconds = field["expert_seconds"].seconds(),
                          .search_seconds = field["search_seconds"].seconds(),
                          .fault = field["fault"].text()};
  for (const auto& [key, value] : field["choices"].members()) {
    measurement.choices[key] = value.line();
  }
  for (const Field& move : field["schedule"].elements()) {
    const std::string line = move.line();
    move.expect(line.find_first_not_of(' ') != std::string::npos, "a move");
    measurement.schedule.push_back(parse_move(line));
  }
  measurement.extra_moves = field["extra_moves"].whole_number(0, std::ssize(measurement.schedule));
  return measurement;
}

Sizes sizes_in(const Field& field) {
  Sizes sizes;
  for (const auto& [name, value] : field.members()) {
    sizes[name] = value.whole_number(0);
  }
  return sizes;
}

Results results_in(const Field& field) {
  Results results{
      .spelling = {.fixed = sizes_in(field["sizes"]), .typical = sizes_in(field["typical"])},
      .platform = {field["processor"].line(), field["target"].line(), field["compiler"].line(),
                   field["threads"].whole_number(1)}};
  for (const Field& line : field["kernel"].elements()) {
    results.spelling.kernel += line.line() + '\n';
  }
  if (!field["best"].is_null()) results.best = measurement_in(field["best"]);
  for (const Field& measurement : field["measurements"].elements()) {
    results.history.push_back(measurement_in(measurement));
  }
  return results;
}

Json parse_json(std::string_view text) {
  // Copying a value is recursive, and the parser copies.
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting) fail("it is nested too deeply to be an export of a store");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, error.byte - 1);
    const std::size_t column = before.size() - before.rfind('\n');
    fail("it is not JSON, or is cut short: see line {}, column {}",
         std::ranges::count(before, '\n') + 1, column);
  } catch (const Json::out_of_range&) {
    fail("it holds a number that is too large");
  }
}

}  // namespace

std::string to_export_text(const std::vector<Results>& all) {
  Json document{{"format", kFormatName}, {"version", kExportVersion}, {"tasks", Json::array()}};
  for (const Results& results : all) {
    document["tasks"].push_back(results_json(results));
  }
  // A fault may quote a compiler, whose output need not be UTF-8.
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<Results> from_export_text(std::string_view text) {
  const Json json = parse_json(text);
  if (!json.contains("format") || json.at("format") != kFormatName) {
    fail("it was not written by dojo store export");
  }
  const Field document(json, "");
  const std::int64_t version = document["version"].whole_number(1);
  if (version > kExportVersion) {
    fail("it is of version {}, and this Dojo reads up to version {}", version, kExportVersion);
  }
  std::vector<Results> all;
  for (const Field& task : document["tasks"].elements()) {
    all.push_back(results_in(task));
  }
  return all;
}

}  // namespace dojo::store
