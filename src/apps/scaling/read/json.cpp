// Extra-P's JSON, its older JSON of tables with ids, and its JSON Lines. JsonCpp reads them, since
// it takes comments and trailing commas, and knows where each value stands.
#include <json/json.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <memory>

#include "apps/scaling/read/numbers.h"
#include "apps/scaling/read/read.h"
#include "apps/scaling/unicode.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

using Value = ::Json::Value;

/// An object's members, in the order of the file.
using Members = std::vector<std::pair<std::string, const Value*>>;

class JsonReader {
 public:
  JsonReader(std::string text, Experiment& experiment)
      : text_(std::move(text)), experiment_(experiment) {
    for (std::size_t at = 0; (at = text_.find('\n', at)) != std::string::npos; ++at) {
      line_ends_.push_back(at);
    }
  }

  /// Documents may follow one another.
  void run() {
    const std::unique_ptr<::Json::CharReader> parser = make_parser();
    const std::size_t end = text_.find_last_not_of(" \t\n") + 1;
    // The parser wants a value after any comment.
    text_.replace(end, std::string::npos, "\nnull");
    for (; start_ < end; start_ = text_.find_first_not_of(" \t\n,", start_)) {
      const Value document = parse(*parser, end);
      if (start_ + document.getOffsetStart() < end) read(document);
      start_ += document.getOffsetLimit();
    }
  }

 private:
  static std::unique_ptr<::Json::CharReader> make_parser() {
    constexpr int kDeepest = 32;
    ::Json::CharReaderBuilder builder;
    builder["collectComments"] = false;
    builder["allowComments"] = true;
    builder["allowTrailingCommas"] = true;
    builder["rejectDupKeys"] = true;
    builder["stackLimit"] = kDeepest;
    return std::unique_ptr<::Json::CharReader>(builder.newCharReader());
  }

  Value parse(::Json::CharReader& parser, std::size_t end) const {
    Value document;
    std::string errors;
    try {
      if (parser.parse(&text_[start_], text_.data() + text_.size(), &document, &errors))
        return document;
    } catch (const ::Json::RuntimeError&) {
      experiment_.fail_at_line(line_at(start_), "its values nest too deeply");
    }
    int line = 1;
    std::sscanf(errors.c_str(), "* Line %d", &line);
    const std::string cause = without_spaces_around(split_at(errors, "\n").at(1));
    experiment_.fail_at_line(std::min(line_at(start_) + line - 1, line_at(end - 1)),
                             "this is not JSON: " + printable(cause));
  }

  int line_at(std::size_t offset) const {
    return static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin()) + 1;
  }
  int line_of(const Value& value) const { return line_at(start_ + value.getOffsetStart()); }

  void read(const Value& document) {
    if (document.isArray()) {
      for (const Value& record : document) {
        read(record);
      }
    } else if (find(document, "callpaths") != nullptr) {
      read_tables(document);
    } else if (find(document, "measurements") != nullptr) {
      read_nested(document);
    } else {
      read_record(document);
    }
  }

  static const Value* find(const Value& object, const std::string& key) {
    if (!object.isObject()) return nullptr;
    if (object.isMember(key)) return &object[key];
    for (auto member = object.begin(); member != object.end(); ++member) {
      if (lower_case(without_spaces_around(member.name())) == lower_case(key)) return &*member;
    }
    return nullptr;
  }

  const Value& member(const Value& object, const std::string& key,
                      const std::string& other_name = "") const {
    const Value* found = find(object, key);
    if (found == nullptr && !other_name.empty()) found = find(object, other_name);
    if (found == nullptr)
      experiment_.fail_at_line(line_of(object), fmt::format("{} is missing", in_quotes(key)));
    return *found;
  }

  /// A single value stands for a list of one.
  static std::vector<const Value*> list_in(const Value& node) {
    if (!node.isArray()) return {&node};
    std::vector<const Value*> elements;
    for (const Value& element : node) {
      elements.push_back(&element);
    }
    return elements;
  }

  Members members_of(const Value& node, const std::string& name) const {
    if (!node.isObject())
      experiment_.fail_at_line(line_of(node), fmt::format("{} must be an object", in_quotes(name)));
    Members members;
    for (auto member = node.begin(); member != node.end(); ++member) {
      members.emplace_back(composed(without_spaces_around(member.name())), &*member);
    }
    std::ranges::sort(members, {},
                      [](const auto& member) { return member.second->getOffsetStart(); });
    return members;
  }

  double number_in(const Value& node, const std::string& what) const {
    if (node.isNumeric()) return node.asDouble();
    if (node.isArray() || node.isObject())
      experiment_.fail_at_line(line_of(node), what + " must be a number");
    return NumberStyle(0).read(node.asString(), what, experiment_, line_of(node));
  }

  std::string name_in(const Value& node) const {
    if (node.isNumeric()) return fmt::format("{}", node.asDouble());
    if (!node.isString()) experiment_.fail_at_line(line_of(node), "a name must be a string");
    return composed(without_spaces_around(node.asString()));
  }

  void name_parameters(const std::vector<std::string>& names, int line) {
    if (experiment_.parameters.empty()) set_parameters(names, experiment_, line);
    if (names != experiment_.parameters)
      experiment_.fail_at_line(line, "these are not the parameters of what came before");
  }

  void add_values(const std::string& region, const std::string& metric, const Point& point,
                  const Value& values) {
    if (values.isArray() && values.empty())
      experiment_.fail_at_line(line_of(values), "the value is missing");
    for (const Value* value : list_in(values)) {
      experiment_.add(region, metric, point, number_in(*value, "the value"), line_of(*value));
    }
  }

  void read_nested(const Value& document) {
    const Value& parameters = member(document, "parameters");
    std::vector<std::string> names;
    for (const Value* name : list_in(parameters)) {
      names.push_back(name_in(*name));
    }
    name_parameters(names, line_of(parameters));
    for (const auto& [region, metrics] :
         members_of(member(document, "measurements"), "measurements")) {
      for (const auto& [metric, entries] : members_of(*metrics, region)) {
        for (const Value* entry : list_in(*entries)) {
          add_values(region, metric, point_in(member(*entry, "point"), names),
                     member(*entry, "values", "value"));
        }
      }
    }
  }

  Point point_in(const Value& node, const std::vector<std::string>& names) const {
    Point point;
    for (const Value* value : list_in(node)) {
      point.push_back(number_in(*value, "a point"));
    }
    if (point.size() != names.size())
      experiment_.fail_at_line(line_of(node),
                               "the point needs a value for each of " + printable(listed(names)));
    return point;
  }

  void read_record(const Value& record) {
    const Value& parameters = member(record, "params", "parameters");
    if (experiment_.parameters.empty()) {
      std::vector<std::string> names;
      std::ranges::transform(members_of(parameters, "params"), std::back_inserter(names),
                             &Members::value_type::first);
      name_parameters(names, line_of(record));
    }
    Point point;
    for (const std::string& name : experiment_.parameters) {
      point.push_back(number_in(member(parameters, name), in_quotes(name)));
    }
    if (parameters.size() != point.size())
      experiment_.fail_at_line(line_of(record), "these are not the parameters of what came before");
    const Value* region = find(record, find(record, "callpath") != nullptr ? "callpath" : "region");
    const Value* metric = find(record, "metric");
    add_values(region != nullptr ? name_in(*region) : kUnnamedRegion,
               metric != nullptr ? name_in(*metric) : kUnnamedMetric, point,
               member(record, "value", "values"));
  }

  using Table = std::map<double, const Value*>;

  Table table_in(const Value& document, const std::string& key) const {
    Table table;
    for (const Value& entry : member(document, key)) {
      if (!table.emplace(number_in(member(entry, "id"), "the id"), &entry).second)
        experiment_.fail_at_line(line_of(entry), fmt::format("two of the {} have this id", key));
    }
    return table;
  }

  Table::const_iterator look_up(const Table& table, const Value& entry,
                                const std::string& key) const {
    const Value& id = member(entry, key);
    const auto found = table.find(number_in(id, key));
    if (found == table.end())
      experiment_.fail_at_line(line_of(id), fmt::format("nothing has this {}", key));
    return found;
  }

  void read_tables(const Value& document) {
    const Table parameters = table_in(document, "parameters");
    const Table regions = table_in(document, "callpaths");
    const Table metrics = table_in(document, "metrics");
    const Table coordinates = table_in(document, "coordinates");
    std::vector<std::string> names;
    for (const auto& [id, parameter] : parameters) {
      names.push_back(name_in(member(*parameter, "name")));
    }
    name_parameters(names, line_of(member(document, "parameters")));
    for (const Value& entry : member(document, "measurements")) {
      const Value& coordinate = *look_up(coordinates, entry, "coordinate_id")->second;
      Point point(names.size(), NAN);
      for (const Value& pair : member(coordinate, "parameter_value_pairs")) {
        point[std::distance(parameters.begin(), look_up(parameters, pair, "parameter_id"))] =
            number_in(member(pair, "parameter_value"), "a point");
      }
      if (std::ranges::any_of(point, [](double value) { return std::isnan(value); }))
        experiment_.fail_at_line(line_of(coordinate),
                                 "the point needs a value for each of " + printable(listed(names)));
      add_values(name_in(member(*look_up(regions, entry, "callpath_id")->second, "name")),
                 name_in(member(*look_up(metrics, entry, "metric_id")->second, "name")), point,
                 member(entry, "value"));
    }
  }

  std::string text_;
  Experiment& experiment_;
  std::vector<std::size_t> line_ends_;
  /// Of the document that is being read, from which its values' offsets count.
  std::size_t start_ = 0;
};

}  // namespace

void read_json_measurements(std::string text, Experiment& experiment) {
  JsonReader(std::move(text), experiment).run();
}

}  // namespace dojo::scaling
