// Extra-P's JSON, its older JSON of tables with ids, and its JSON Lines.
#include <algorithm>

#include "apps/scaling/read/json_tree.h"
#include "apps/scaling/read/numbers.h"
#include "apps/scaling/read/read.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

class JsonReader {
 public:
  explicit JsonReader(Experiment& experiment) : experiment_(experiment) {}

  void read(const JsonNode& document) {
    if (document.kind == Kind::List) {
      for (const JsonNode& record : document.children) {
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

 private:
  using Kind = JsonNode::Kind;

  static const JsonNode* find(const JsonNode& object, const std::string& key) {
    for (const bool is_exact : {true, false}) {
      const auto found = std::ranges::find_if(object.children, [&](const JsonNode& child) {
        return is_exact ? child.key == key
                        : lower_case(without_spaces_around(child.key)) == lower_case(key);
      });
      if (found != object.children.end()) return &*found;
    }
    return nullptr;
  }

  const JsonNode& member(const JsonNode& object, const std::string& key,
                         const std::string& other_name = "") const {
    const JsonNode* found = find(object, key);
    if (found == nullptr && !other_name.empty()) found = find(object, other_name);
    if (found == nullptr)
      experiment_.fail_at_line(object.line, fmt::format("{} is missing", in_quotes(key)));
    return *found;
  }

  /// A single value stands for a list of one.
  static std::vector<JsonNode> list_in(const JsonNode& node) {
    return node.kind == Kind::List ? node.children : std::vector{node};
  }

  const std::vector<JsonNode>& members_of(const JsonNode& node) const {
    if (node.kind != Kind::Object)
      experiment_.fail_at_line(node.line, fmt::format("{} must be an object", in_quotes(node.key)));
    return node.children;
  }

  double number_in(const JsonNode& node, const std::string& what) const {
    if (node.kind == Kind::Number) return node.number;
    if (node.kind == Kind::List || node.kind == Kind::Object)
      experiment_.fail_at_line(node.line, what + " must be a number");
    return NumberStyle(0).read(node.text, what, experiment_, node.line);
  }

  std::string name_in(const JsonNode& node) const {
    if (node.kind == Kind::Number) return fmt::format("{}", node.number);
    if (node.kind != Kind::Text) experiment_.fail_at_line(node.line, "a name must be a string");
    return without_spaces_around(node.text);
  }

  void name_parameters(const std::vector<std::string>& names, int line) {
    if (experiment_.parameters.empty()) set_parameters(names, experiment_, line);
    if (names != experiment_.parameters)
      experiment_.fail_at_line(line, "these are not the parameters of what came before");
  }

  void add_values(const std::string& region, const std::string& metric, const Point& point,
                  const JsonNode& values) {
    if (values.kind == Kind::List && values.children.empty())
      experiment_.fail_at_line(values.line, "the value is missing");
    for (const JsonNode& value : list_in(values)) {
      experiment_.add(region, metric, point, number_in(value, "the value"), value.line);
    }
  }

  void read_nested(const JsonNode& document) {
    const JsonNode& parameters = member(document, "parameters");
    std::vector<std::string> names;
    for (const JsonNode& name : list_in(parameters)) {
      names.push_back(name_in(name));
    }
    name_parameters(names, parameters.line);
    for (const JsonNode& region : members_of(member(document, "measurements"))) {
      for (const JsonNode& metric : members_of(region)) {
        for (const JsonNode& entry : list_in(metric)) {
          Point point;
          for (const JsonNode& value : list_in(member(entry, "point"))) {
            point.push_back(number_in(value, "a point"));
          }
          if (point.size() != names.size())
            experiment_.fail_at_line(
                member(entry, "point").line,
                "the point needs a value for each of " + printable(listed(names)));
          add_values(without_spaces_around(region.key), without_spaces_around(metric.key), point,
                     member(entry, "values", "value"));
        }
      }
    }
  }

  void read_record(const JsonNode& record) {
    const JsonNode& parameters = member(record, "params", "parameters");
    if (experiment_.parameters.empty()) {
      std::vector<std::string> names;
      std::ranges::transform(members_of(parameters), std::back_inserter(names), &JsonNode::key);
      name_parameters(names, record.line);
    }
    Point point;
    for (const std::string& name : experiment_.parameters) {
      point.push_back(number_in(member(parameters, name), in_quotes(name)));
    }
    if (parameters.children.size() != point.size())
      experiment_.fail_at_line(record.line, "these are not the parameters of what came before");
    const JsonNode* region =
        find(record, find(record, "callpath") != nullptr ? "callpath" : "region");
    const JsonNode* metric = find(record, "metric");
    add_values(region != nullptr ? name_in(*region) : kUnnamedRegion,
               metric != nullptr ? name_in(*metric) : kUnnamedMetric, point,
               member(record, "value", "values"));
  }

  using Table = std::map<double, const JsonNode*>;

  Table table_in(const JsonNode& document, const std::string& key) const {
    Table table;
    for (const JsonNode& entry : member(document, key).children) {
      if (!table.emplace(number_in(member(entry, "id"), "the id"), &entry).second)
        experiment_.fail_at_line(entry.line, fmt::format("two of the {} have this id", key));
    }
    return table;
  }

  Table::const_iterator look_up(const Table& table, const JsonNode& entry,
                                const std::string& key) const {
    const JsonNode& id = member(entry, key);
    const auto found = table.find(number_in(id, key));
    if (found == table.end())
      experiment_.fail_at_line(id.line, fmt::format("nothing has this {}", key));
    return found;
  }

  void read_tables(const JsonNode& document) {
    const Table parameters = table_in(document, "parameters");
    const Table regions = table_in(document, "callpaths");
    const Table metrics = table_in(document, "metrics");
    const Table coordinates = table_in(document, "coordinates");
    std::vector<std::string> names;
    for (const auto& [id, parameter] : parameters) {
      names.push_back(name_in(member(*parameter, "name")));
    }
    name_parameters(names, member(document, "parameters").line);
    for (const JsonNode& entry : member(document, "measurements").children) {
      const JsonNode& coordinate = *look_up(coordinates, entry, "coordinate_id")->second;
      Point point(names.size(), NAN);
      for (const JsonNode& pair : member(coordinate, "parameter_value_pairs").children) {
        point[std::distance(parameters.begin(), look_up(parameters, pair, "parameter_id"))] =
            number_in(member(pair, "parameter_value"), "a point");
      }
      if (std::ranges::any_of(point, [](double value) { return std::isnan(value); }))
        experiment_.fail_at_line(coordinate.line,
                                 "the point needs a value for each of " + printable(listed(names)));
      add_values(name_in(member(*look_up(regions, entry, "callpath_id")->second, "name")),
                 name_in(member(*look_up(metrics, entry, "metric_id")->second, "name")), point,
                 member(entry, "value"));
    }
  }

  Experiment& experiment_;
};

}  // namespace

void read_json_measurements(std::string text, Experiment& experiment) {
  JsonReader reader(experiment);
  for (const JsonNode& document : json_values_in(std::move(text), experiment)) {
    reader.read(document);
  }
}

}  // namespace dojo::scaling
