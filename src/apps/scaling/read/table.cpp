// CSV, as programs write it and as spreadsheets save it.
#include <algorithm>
#include <set>

#include "apps/scaling/read/csv.h"
#include "apps/scaling/read/numbers.h"
#include "apps/scaling/read/read.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

/// The last row of words alone, of the widest before the first row of several cells with a number.
std::optional<std::size_t> header_among(const std::vector<TableRow>& rows) {
  std::optional<std::size_t> header;
  for (std::size_t number = 0; number < rows.size(); ++number) {
    const std::vector<std::string>& cells = rows[number].cells;
    if (cells.size() < 2) continue;
    const bool has_number = std::ranges::any_of(cells, looks_numeric);
    const bool is_data = has_number && header && 2 * cells.size() > rows[*header].cells.size();
    if (is_data &&
        (number + 1 == rows.size() || std::ranges::any_of(rows[number + 1].cells, looks_numeric)))
      break;
    if (!has_number && (!header || cells.size() >= rows[*header].cells.size())) header = number;
  }
  return header;
}

/// The one that gives the widest header.
char separator_of(std::string_view text) {
  constexpr std::size_t kLookedAt = 30;
  char best = ',';
  std::size_t widest = 0;
  for (const char separator : {';', '\t', '|', ','}) {
    const std::vector<TableRow> rows = rows_in(text, separator, kLookedAt);
    const std::optional<std::size_t> header = header_among(rows);
    if (!header || *header + 1 == rows.size()) continue;
    const std::size_t width = std::min(rows[*header].cells.size(), rows[*header + 1].cells.size());
    if (width <= widest) continue;
    widest = width;
    best = separator;
  }
  return best;
}

class TableReader {
 public:
  TableReader(std::string_view text, Experiment& experiment)
      : experiment_(experiment), separator_(separator_of(text)), rows_(rows_in(text, separator_)) {
    const std::optional<std::size_t> header = header_among(rows_);
    if (!header) {
      fail(
          "{} is in none of Extra-P's formats, and has no header whose columns are parted by "
          "commas, semicolons or tabs",
          experiment.source);
    }
    header_ = rows_[*header];
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(*header) + 1);
    // Files that were joined repeat it.
    std::erase_if(rows_, [&](const TableRow& row) { return row.cells == header_.cells; });
  }

  void run(const Columns& wanted) {
    if (rows_.empty()) return;
    choose_columns(wanted);
    std::ranges::transform(regions_, std::back_inserter(experiment_.region_columns), &Column::name);
    NumberStyle style(separator_ == ';' ? ',' : '\0');
    for (const TableRow& row : rows_) {
      for (const std::string& cell : row.cells) {
        style.see(cell);
      }
    }
    for (const TableRow& row : rows_) {
      read_row(row, style);
    }
  }

 private:
  /// With the name as the user spells it.
  struct Column {
    std::size_t number = 0;
    std::string name;
  };
  using Chosen = std::vector<Column>;

  /// Those of the names that the table has.
  Chosen present(const std::vector<std::string>& names) const {
    Chosen found;
    const std::vector<std::string>& cells = header_.cells;
    for (const std::string& name : names) {
      const bool is_exact = std::ranges::count(cells, name) > 0;
      const auto matches = [&](const std::string& cell) {
        return is_exact ? cell == name : lower_case(cell) == lower_case(name);
      };
      const auto count = name.empty() ? 0 : std::ranges::count_if(cells, matches);
      if (count > 1)
        experiment_.fail_at_line(header_.line,
                                 fmt::format("two columns are called {}", in_quotes(name)));
      if (count == 1)
        found.push_back(
            {static_cast<std::size_t>(std::ranges::find_if(cells, matches) - cells.begin()), name});
    }
    return found;
  }

  Chosen required(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
      if (present({name}).empty()) refuse(fmt::format("there is no column {}", in_quotes(name)));
    }
    return present(names);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    experiment_.fail_at_line(header_.line, fmt::format("{}; the columns are {}", cause,
                                                       printable(listed(header_.cells))));
  }

  /// The named columns that nothing else uses: those of numbers, or those of words.
  Chosen unused(bool of_numbers) const {
    std::set<std::size_t> used;
    for (const Chosen* chosen : {&regions_, &metric_, &parameters_, &values_}) {
      for (const Column& column : *chosen) {
        used.insert(column.number);
      }
    }
    Chosen found;
    for (std::size_t number = 0; number < header_.cells.size(); ++number) {
      const auto has_number = [&](const TableRow& row) { return looks_numeric(row.at(number)); };
      if (used.contains(number) || header_.cells[number].empty()) continue;
      if (std::ranges::any_of(rows_, has_number) == of_numbers)
        found.push_back({number, header_.cells[number]});
    }
    return found;
  }

  /// Unlike a note or a date, each of its words is on rows enough for a model.
  bool sorts_into_series(const Column& column) const {
    std::map<std::string, std::set<std::string>> points;
    for (const TableRow& row : rows_) {
      points[row.at(column.number)].insert(row.at(parameters_.front().number));
    }
    const auto is_series = [](const auto& entry) { return entry.second.size() >= 3; };
    return !points.contains("") &&
           2 * std::ranges::count_if(points, is_series) >= std::ssize(points);
  }

  void choose_columns(const Columns& wanted) {
    const auto named_or = [&](const std::vector<std::string>& names,
                              const std::vector<std::string>& usual) {
      return names.empty() ? present(usual) : required(names);
    };
    regions_ = named_or(wanted.regions, wanted.usual_regions);
    metric_ = present({"metric"});
    parameters_ = named_or(wanted.parameters, wanted.usual_parameters);
    values_ = named_or(wanted.values, wanted.usual_values);
    const Chosen prior = present({wanted.prior});
    const bool has_values = !values_.empty();
    if (!prior.empty() && std::ranges::count(values_, prior.front().number, &Column::number) == 0)
      values_.push_back(prior.front());
    Chosen others = unused(/*of_numbers=*/true);
    if (!has_values) {
      if (others.size() != (parameters_.empty() ? 2 : 1))
        refuse("choose the columns with --parameter and --value");
      values_.insert(values_.begin(), others.back());
      others.pop_back();
    }
    if (parameters_.empty()) {
      std::erase_if(others, [](const Column& column) {
        return std::set<std::string>{"rep", "repetition", "run", "trial"}.contains(
            lower_case(column.name));
      });
      if (others.empty() || others.size() > kMostParameters)
        refuse("choose the parameters with --parameter");
      parameters_ = others;
    }
    // Rows that a word tells apart are not repetitions of one another.
    if (wanted.regions.empty() && regions_.empty()) {
      regions_ = unused(/*of_numbers=*/false);
      std::erase_if(regions_, [&](const Column& column) { return !sorts_into_series(column); });
    }
    std::vector<std::string> names;
    std::ranges::transform(parameters_, std::back_inserter(names), &Column::name);
    set_parameters(names, experiment_, header_.line);
  }

  std::string words_in(const TableRow& row, const Chosen& columns) const {
    std::string joined;
    for (const Column& column : columns) {
      if (row.at(column.number).empty())
        experiment_.fail_at_line(row.line, fmt::format("{} is missing", in_quotes(column.name)));
      joined += (joined.empty() ? "" : "/") + row.at(column.number);
    }
    return joined;
  }

  void read_row(const TableRow& row, const NumberStyle& style) {
    if (row.cells.size() > header_.cells.size()) {
      experiment_.fail_at_line(row.line, fmt::format("this row has {} cells, and the header {}; a "
                                                     "number with a decimal comma needs quotes",
                                                     row.cells.size(), header_.cells.size()));
    }
    const auto number_in = [&](const Column& column) {
      return style.read(row.at(column.number), in_quotes(column.name), experiment_, row.line);
    };
    Point point;
    std::ranges::transform(parameters_, std::back_inserter(point), number_in);
    const std::string region = regions_.empty() ? kUnnamedRegion : words_in(row, regions_);
    if (!experiment_.region_words.contains(region)) {
      for (const Column& column : regions_) {
        experiment_.region_words[region].push_back(row.at(column.number));
      }
    }
    for (const Column& column : values_) {
      const bool is_named_by_row = !metric_.empty() && &column == &values_.front();
      experiment_.add(region, is_named_by_row ? words_in(row, metric_) : column.name, point,
                      number_in(column), row.line);
    }
  }

  Experiment& experiment_;
  char separator_;
  std::vector<TableRow> rows_;
  TableRow header_;
  Chosen regions_;
  Chosen metric_;
  Chosen parameters_;
  Chosen values_;
};

}  // namespace

void read_table(std::string_view text, const Columns& columns, Experiment& experiment) {
  TableReader(text, experiment).run(columns);
}

}  // namespace dojo::scaling
