#include "apps/scaling/read/read.h"

#include <iconv.h>

#include <algorithm>

#include "apps/scaling/unicode.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

/// Nothing if the bytes are not in that encoding.
std::optional<std::string> converted(std::string bytes, const char* encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(text) : std::nullopt;
}

/// Spreadsheets save UTF-8 or UTF-16, either with a mark, or else Windows' Western page.
/// Detectors that go by the frequencies of letters misread a short table, even one in UTF-8.
std::string plain_text(const std::string& bytes, const std::string& file) {
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::optional<std::string> text = converted(bytes, is_wide ? "UTF-16" : "UTF-8");
  if (!text && !is_wide) text = converted(bytes, "CP1252");
  if (!text || text->find('\0') != std::string::npos)
    fail("{} is not text; a spreadsheet must be saved as CSV", file);
  std::string plain;
  for (std::size_t at = text->starts_with("\uFEFF") ? 3 : 0; at < text->size(); ++at) {
    const char character = (*text)[at];
    if (character != '\r') plain += character;
    if (character == '\r' && text->c_str()[at + 1] != '\n') plain += '\n';
  }
  return composed(plain);
}

}  // namespace

Experiment parse_measurements(std::string text, const std::string& file, const Columns& columns) {
  text = plain_text(text, file);
  Experiment experiment;
  experiment.source = file;
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string::npos) fail("{} is empty", file);
  const bool is_json = text[first] == '{' || text[first] == '[' ||
                       text.compare(first, 2, "//") == 0 || text.compare(first, 2, "/*") == 0;
  const bool is_table = !is_json && !is_extrap_text(text);
  if (!is_table &&
      !(columns.regions.empty() && columns.parameters.empty() && columns.values.empty()))
    fail("--region, --parameter and --value choose the columns of a CSV file, and {} is none",
         file);
  if (is_json) {
    read_json_measurements(std::move(text), experiment);
  } else if (is_table) {
    read_table(text, columns, experiment);
  } else {
    read_extrap_text(text, experiment);
  }
  if (experiment.series().empty()) fail("{} holds no measurement", file);
  return experiment;
}

void set_parameters(const std::vector<std::string>& names, Experiment& experiment, int line) {
  if (names.empty() || names.size() > kMostParameters) {
    experiment.fail_at_line(
        line, fmt::format("there must be from one to four parameters, not {}", names.size()));
  }
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      experiment.fail_at_line(line,
                              fmt::format("the parameter {} is named twice", in_quotes(name)));
  }
  experiment.parameters.clear();
  std::ranges::transform(names, std::back_inserter(experiment.parameters), printable);
}

}  // namespace dojo::scaling
