// Extra-P's text format: PARAMETER, POINTS, and under each METRIC and REGION a DATA line a point.
#include <algorithm>
#include <sstream>

#include "apps/scaling/read/numbers.h"
#include "apps/scaling/read/read.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

struct Statement {
  int line = 0;
  /// In lower case.
  std::string keyword;
  std::string rest;
};

std::vector<Statement> statements_in(std::string_view text, std::size_t most = SIZE_MAX) {
  std::vector<Statement> statements;
  for (int number = 1; !text.empty() && statements.size() < most; ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    std::string line = without_spaces_around(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    for (std::size_t at = 0; (at = line.find("\u00A0", at)) != std::string::npos;) {
      line.replace(at, 2, " ");
    }
    const std::size_t gap = std::min(line.find_first_of(" \t:("), line.size());
    const std::size_t rest = gap + (line.c_str()[gap] == ':' ? 1 : 0);
    statements.push_back(
        {number, lower_case(line.substr(0, gap)), without_spaces_around(line.substr(rest))});
  }
  return statements;
}

/// A comma parts numbers, unless it may be the decimal mark of one among others.
std::vector<std::string> numerals_in(const std::string& text) {
  std::vector<std::string> numerals;
  for (std::string word : split_at(text.substr(0, text.find('#')), " \t;()")) {
    if (word.ends_with(',')) word.pop_back();
    if (word.find(',') != std::string::npos && looks_numeric(word)) {
      numerals.push_back(word);
    } else {
      std::ranges::copy(split_at(word, ","), std::back_inserter(numerals));
    }
  }
  return numerals;
}

class TextReader {
 public:
  TextReader(std::string_view text, Experiment& experiment)
      : experiment_(experiment), statements_(statements_in(text)) {
    for (const Statement& statement : statements_) {
      if (statement.keyword != "data") continue;
      for (const std::string& numeral : numerals_in(statement.rest)) {
        style_.see(numeral);
      }
    }
  }

  void run() {
    for (const Statement& statement : statements_) {
      const std::string& keyword = statement.keyword;
      if (keyword == "parameter" || keyword == "parameters") {
        read_parameters(statement);
      } else if (keyword == "points" || keyword == "point") {
        read_points(statement);
      } else if (keyword == "region" || keyword == "metric") {
        end_block();
        (keyword == "region" ? region_ : metric_) = statement.rest;
      } else if (keyword == "data") {
        read_data(statement);
      } else {
        experiment_.fail_at_line(
            statement.line,
            fmt::format("a line starts with PARAMETER, POINTS, METRIC, REGION or DATA, not {}",
                        in_quotes(keyword)));
      }
    }
    end_block();
  }

 private:
  void read_parameters(const Statement& statement) {
    if (!points_.empty())
      experiment_.fail_at_line(statement.line, "PARAMETER must come before POINTS");
    std::vector<std::string> names = experiment_.parameters;
    std::ranges::copy(split_at(statement.rest.substr(0, statement.rest.find('#')), " \t,;"),
                      std::back_inserter(names));
    set_parameters(names, experiment_, statement.line);
  }

  void read_points(const Statement& statement) {
    const std::size_t count = experiment_.parameters.size();
    if (count == 0) experiment_.fail_at_line(statement.line, "PARAMETER must come before POINTS");
    const std::string text = statement.rest.substr(0, statement.rest.find('#'));
    const bool is_grouped = text.find('(') != std::string::npos && count > 1;
    for (const std::string& group : is_grouped ? split_at(text, ")") : std::vector{text}) {
      std::vector<std::string> numerals = numerals_in(group);
      if (is_grouped && numerals.size() != count) numerals = split_at(group, " \t,;(");
      if (numerals.size() % count != 0 || (is_grouped && numerals.size() > count)) {
        experiment_.fail_at_line(
            statement.line,
            fmt::format("the point {} needs a value for each of {}",
                        in_quotes(without_spaces_around(group) + (is_grouped ? ")" : "")),
                        listed(experiment_.parameters)));
      }
      for (std::size_t number = 0; number < numerals.size(); ++number) {
        if (number % count == 0) points_.emplace_back();
        points_.back().push_back(
            style_.read(numerals[number], "a point", experiment_, statement.line));
      }
    }
    points_line_ = statement.line;
  }

  void read_data(const Statement& statement) {
    if (filled_ == points_.size()) {
      experiment_.fail_at_line(statement.line,
                               fmt::format("this is DATA line {} of {}, but there are {} POINTS",
                                           filled_ + 1, in_quotes(region_), points_.size()));
    }
    if (const Series* earlier = filled_ == 0 ? experiment_.find(region_, metric_) : nullptr) {
      experiment_.fail_at_line(
          statement.line,
          fmt::format("{} of {} was given before, at line {}; repetitions go on one DATA line",
                      in_quotes(metric_), in_quotes(region_), earlier->line));
    }
    const std::vector<std::string> numerals = numerals_in(statement.rest);
    if (numerals.empty()) experiment_.fail_at_line(statement.line, "the value is missing");
    for (const std::string& numeral : numerals) {
      experiment_.add(region_, metric_, points_[filled_],
                      style_.read(numeral, "a value", experiment_, statement.line), statement.line);
    }
    ++filled_;
    data_line_ = statement.line;
    if (points_.size() < 3)
      experiment_.fail_at_line(points_line_,
                               "a model needs at least three points, and five are better");
  }

  void end_block() {
    const std::size_t filled = std::exchange(filled_, 0);
    if (filled == 0 || filled == points_.size()) return;
    experiment_.fail_at_line(
        data_line_,
        fmt::format("a value is missing: {} ends here with {} DATA lines, for {} POINTS",
                    in_quotes(region_), filled, points_.size()));
  }

  Experiment& experiment_;
  std::vector<Statement> statements_;
  NumberStyle style_{0};
  std::vector<Point> points_;
  std::string region_ = kUnnamedRegion;
  std::string metric_ = kUnnamedMetric;
  std::size_t filled_ = 0;
  int points_line_ = 0;
  int data_line_ = 0;
};

}  // namespace

bool is_extrap_text(std::string_view text) {
  constexpr std::size_t kLookedAt = 50;
  return std::ranges::any_of(statements_in(text, kLookedAt), [](const Statement& statement) {
    const bool has_numbers = statement.keyword == "points" || statement.keyword == "data";
    const std::vector<std::string> numerals = numerals_in(statement.rest);
    return has_numbers && !numerals.empty() && looks_numeric(numerals.front());
  });
}

void read_extrap_text(std::string_view text, Experiment& experiment) {
  TextReader(text, experiment).run();
}

}  // namespace dojo::scaling
