// Measurements of some regions at some values of up to four parameters.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace dojo::scaling {

inline constexpr std::size_t kMostParameters = 4;

/// A value for each parameter, in the experiment's order.
using Point = std::vector<double>;

struct Series {
  std::string region;
  std::string metric;
  /// The repetitions at each point.
  std::map<Point, std::vector<double>> values;
  /// Where its first value stands in a file; 0 if it came from none.
  int line = 0;
};

class Experiment {
 public:
  /// What messages call it.
  std::string source;
  std::vector<std::string> parameters;
  /// Of a table: the columns that name a region, and each region's word in each.
  std::vector<std::string> region_columns;
  std::map<std::string, std::vector<std::string>> region_words;

  /// In the order of their first values. A metric's letter case does not matter.
  const std::vector<Series>& series() const { return series_; }
  const Series* find(const std::string& region, const std::string& metric) const;
  void add(const std::string& region, const std::string& metric, const Point& point, double value,
           int line = 0);

  [[noreturn]] void fail_at_line(int line, const std::string& message) const;

 private:
  std::vector<Series> series_;
  std::map<std::pair<std::string, std::string>, std::size_t> numbers_;
};

/// The distinct values that a parameter takes, in order.
std::vector<double> values_of(const Series& series, std::size_t parameter);

/// `p=32, n=5000`.
std::string point_text(const std::vector<std::string>& parameters, const Point& point);
/// As names are compared: with accents composed too.
std::string lower_case(std::string text);

}  // namespace dojo::scaling
