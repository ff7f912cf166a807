#include "apps/sampling/text/formats.h"

#include <map>

#include "apps/sampling/text/pattern.h"
#include "apps/sampling/text/regex.h"
#include "support/text.h"

namespace dojo::sampling {
namespace {

struct StringFormat {
  /// Each must match the whole string.
  std::vector<std::string> patterns;
  std::uint32_t longest = kUnlimited;
};

std::string date_pattern() {
  const std::string year = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])";
  const std::string day =
      "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)";
  const std::string multiple_of_four = "(0[48]|[2468][048]|[13579][26])";
  return fmt::format("({0}-{1}|([0-9][0-9]{2}|{2}00)-02-29)", year, day, multiple_of_four);
}

std::string time_pattern() {
  const std::string hour_and_minute = "([01][0-9]|2[0-3]):[0-5][0-9]";
  return hour_and_minute + ":[0-5][0-9](\\.[0-9]{1,9})?(Z|[+-]" + hour_and_minute + ")";
}

/// RFC 3339, appendix A.
std::string duration_pattern() {
  const std::string count = "[0-9]{1,5}";
  const std::string time = fmt::format("T({0}H({0}M({0}S)?)?|{0}M({0}S)?|{0}S)", count);
  return fmt::format("P(({0}Y({0}M({0}D)?)?|{0}M({0}D)?|{0}D)({1})?|{1}|{0}W)", count, time);
}

std::string ipv6_pattern() {
  const std::string group = "[0-9a-fA-F]{1,4}";
  const auto groups = [&](int least, int most) {
    return fmt::format("{0}(:{0}){{{1},{2}}}", group, least - 1, most - 1);
  };
  std::string pattern = groups(8, 8);
  for (int before = 0; before < 8; ++before) {
    pattern += "|" + (before > 0 ? groups(before, before) : "") + "::";
    if (before < 7) pattern += "(" + groups(1, 7 - before) + ")?";
  }
  return pattern;
}

std::map<std::string, StringFormat> known_formats() {
  const std::string octet = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
  const std::string label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
  const std::string domain = "(" + label + "\\.)+[A-Za-z]{2,24}";
  const std::string atom = "[A-Za-z0-9_%+'-]+";
  const std::string in_path = "([A-Za-z0-9._~!$&'()*+,;=:@/-]|%[0-9A-Fa-f]{2})";
  const std::string path = fmt::format("(/{0}*)?(\\?({0}|\\?)*)?(#({0}|\\?)*)?", in_path);
  return {
      {"date", {{date_pattern()}}},
      {"date-time", {{date_pattern() + "T" + time_pattern()}}},
      {"duration", {{duration_pattern()}}},
      {"email", {{atom + "(\\." + atom + ")*@" + domain, "[^@]{1,64}@.*"}, 254}},
      {"hostname", {{label + "(\\." + label + ")*"}, 253}},
      {"ipv4", {{octet + "(\\." + octet + "){3}"}}},
      {"ipv6", {{ipv6_pattern()}}},
      {"time", {{time_pattern()}}},
      {"uri", {{"[a-z]{2,16}://(localhost|" + domain + ")(:[1-9][0-9]{0,3})?" + path}}},
      {"uuid", {{"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"}}},
  };
}

const StringFormat& format_named(const std::string& name) {
  static const std::map<std::string, StringFormat> formats = known_formats();
  if (const auto format = formats.find(name); format != formats.end()) return format->second;
  std::vector<std::string> names;
  for (const auto& [known, format] : formats) {
    names.push_back(known);
  }
  fail("the format {} is not supported, only {}", in_quotes(name), listed(names));
}

}  // namespace

Automaton automaton_of_format(const std::string& name, Budget& budget) {
  std::optional<Automaton> all;
  for (const std::string& pattern : format_named(name).patterns) {
    Automaton one = automaton_of_pattern("^(" + pattern + ")$", budget);
    all = all ? product_of(*all, one, budget) : std::move(one);
  }
  return *all;
}

std::uint32_t longest_of_format(const std::string& name) { return format_named(name).longest; }

}  // namespace dojo::sampling
