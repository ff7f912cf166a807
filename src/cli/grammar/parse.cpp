#include "cli/grammar/parse.h"

#include <fmt/format.h>

#include "cli/grammar/completion.h"
#include "cli/grammar/grammar.h"
#include "support/suggest.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

std::string missing_command(const CLI::App& app, const Words& words) {
  const Words names = subcommand_names(app);
  if (words.empty() || words.front().starts_with('-')) {
    return fmt::format("a command must come first; this version has {}", listed(names));
  }
  const std::string suggestion = did_you_mean(words.front(), names);
  return fmt::format("there is no command '{}'{}", words.front(),
                     suggestion.empty() ? "; this version has " + listed(names) : suggestion);
}

std::string usage_mistake(const CLI::App& app, const CLI::ParseError& error, const Words& words) {
  const std::vector<CLI::App*> commands = app.get_subcommands();
  if (commands.empty()) return missing_command(app, words) + " (see dojo --help)";
  const CLI::App& command = *commands.front();
  const Words extras = command.remaining();
  const std::string mistake = extras.empty() ? error.what()
                                             : fmt::format("dojo {} does not take '{}'",
                                                           command.get_name(), extras.front());
  return fmt::format("{} (see dojo {} --help)", mistake, command.get_name());
}

}  // namespace

std::optional<CommandLine> parse_command_line(const Words& words) {
  Grammar grammar;
  if (!words.empty() && words.front() == "__complete") {
    for (const std::string& word : completions(grammar.app, {words.begin() + 1, words.end()})) {
      fmt::print("{}\n", word);
    }
    return std::nullopt;
  }
  try {
    Words last_first = words;
    std::ranges::reverse(last_first);
    grammar.app.parse(last_first);
  } catch (const CLI::Success& request) {
    grammar.app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(usage_mistake(grammar.app, error, words));
  }
  grammar.invocation.command = grammar.app.get_subcommands().front()->get_name();
  return CommandLine{grammar.chosen, std::move(grammar.invocation)};
}

}  // namespace dojo::cli
