#include "apps/scaling/experiment.h"

#include <set>

#include "apps/scaling/unicode.h"
#include "support/error.h"

namespace dojo::scaling {

const Series* Experiment::find(const std::string& region, const std::string& metric) const {
  const auto found = numbers_.find({region, lower_case(metric)});
  return found == numbers_.end() ? nullptr : &series_[found->second];
}

void Experiment::add(const std::string& region, const std::string& metric, const Point& point,
                     double value, int line) {
  if (value < 0) fail_at_line(line, fmt::format("the value {} is negative", value));
  if (value > 1e100) fail_at_line(line, fmt::format("the value {} is too large", value));
  const auto [entry, is_new] = numbers_.try_emplace({region, lower_case(metric)}, series_.size());
  if (is_new) series_.push_back({region, metric, {}, line});
  series_[entry->second].values[point].push_back(value);
}

void Experiment::fail_at_line(int line, const std::string& message) const {
  if (line == 0) fail("{}", message);
  fail("{}:{}: error: {}", source, line, message);
}

std::vector<double> values_of(const Series& series, std::size_t parameter) {
  std::set<double> distinct;
  for (const auto& [point, values] : series.values) {
    distinct.insert(point[parameter]);
  }
  return {distinct.begin(), distinct.end()};
}

std::string point_text(const std::vector<std::string>& parameters, const Point& point) {
  std::string text;
  for (std::size_t number = 0; number < parameters.size(); ++number) {
    text += fmt::format("{}{}={}", number == 0 ? "" : ", ", parameters[number], point[number]);
  }
  return text;
}

std::string lower_case(std::string text) {
  text = composed(text);
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

}  // namespace dojo::scaling
