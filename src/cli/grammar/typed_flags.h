// Flags whose values are read, or refused, as they are parsed.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/grammar/parse.h"
#include "cli/numbers.h"

namespace dojo::cli {

/// Adds a flag that may be repeated, each time with one `NAME=VALUE`, to fill `values`.
template <class Value, class Convert>
CLI::Option* add_pairs(CLI::App& command, const std::string& flag, const std::string& form,
                       std::map<std::string, Value>& values, Convert convert) {
  const auto take = [flag, form, convert, &values](const Words& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      const bool has_both = equals != std::string::npos && equals > 0 && equals + 1 < pair.size();
      const std::optional<Value> value = has_both ? convert(pair.substr(equals + 1)) : std::nullopt;
      if (!value)
        throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, pair));
      if (!values.emplace(pair.substr(0, equals), *value).second) {
        throw CLI::ValidationError(fmt::format("{} gives {} twice", flag, pair.substr(0, equals)));
      }
    }
  };
  return command.add_option_function<Words>(flag, take)->allow_extra_args(false)->type_name(form);
}

/// Adds a flag for a decimal number. CLI11 would read 010 as 8, and -1 as a large seed.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value, Number least) {
  const auto take = [flag, least, &value](const std::string& text) {
    const std::optional<Number> number = parse_number<Number>(text);
    if (!number || *number < least) {
      throw CLI::ValidationError(
          fmt::format("{} takes a whole number of at least {}, not '{}'", flag, least, text));
    }
    value = *number;
  };
  return command.add_option_function<std::string>(flag, take)->type_name("N");
}

/// Adds a flag whose text `convert` turns into `value`, unless it is not of the `form` described.
template <class Value, class Convert>
CLI::Option* add_converted(CLI::App& command, const std::string& flag, const std::string& form,
                           Value& value, Convert convert) {
  const auto take = [flag, form, convert, &value](const std::string& text) {
    const auto converted = convert(text);
    if (!converted)
      throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, text));
    value = *converted;
  };
  return command.add_option_function<std::string>(flag, take);
}

/// The same for a flag that may be repeated.
template <class Value, class Convert>
CLI::Option* add_each_converted(CLI::App& command, const std::string& flag, const std::string& form,
                                std::vector<Value>& values, Convert convert) {
  const auto take = [flag, form, convert, &values](const Words& texts) {
    for (const std::string& text : texts) {
      const std::optional<Value> converted = convert(text);
      if (!converted)
        throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, text));
      values.push_back(*converted);
    }
  };
  return command.add_option_function<Words>(flag, take)->allow_extra_args(false);
}

}  // namespace dojo::cli
