#include "cli/grammar/completion.h"

#include <fmt/core.h>

#include <map>

#include "cli/json.h"
#include "cli/values.h"
#include "core/target/target.h"

namespace dojo::cli {
namespace {

const std::map<std::string, std::string>& completion_scripts() {
  static const std::map<std::string, std::string> kScripts{{
                                                               "bash",
#include "dojo.bash.inc"
                                                           },
                                                           {
                                                               "fish",
#include "dojo.fish.inc"
                                                           },
                                                           {
                                                               "zsh",
#include "dojo.zsh.inc"
                                                           }};
  return kScripts;
}

/// The values of a flag, or of a command's first argument.
Words values_after(const std::string& word) {
  if (word == "--search") return search_names();
  if (word == "--start") return start_names();
  if (word == "--kind") return bundle_kinds();
  if (word == "completion") return shell_names();
  Words names;
  if (word == "--target" || word == "targets") {
    for (const Target& target : built_in_targets()) {
      names.push_back(target.name);
    }
  }
  return names;
}

Words flags_of(const CLI::App& command) {
  Words flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) flags.push_back(option->get_name());
  }
  return flags;
}

Words candidates_after(const CLI::App& app, const Words& before, bool is_flag) {
  const CLI::App* command = &app;
  for (const std::string& word : before) {
    if (std::ranges::count(subcommand_names(*command), word) == 0) break;
    command = command->get_subcommand(word);
  }
  if (is_flag) return flags_of(*command);
  const Words subcommands = subcommand_names(*command);
  return subcommands.empty() ? values_after(before.back()) : subcommands;
}

}  // namespace

Words shell_names() {
  Words names;
  for (const auto& [name, script] : completion_scripts()) {
    names.push_back(name);
  }
  return names;
}

Words subcommand_names(const CLI::App& command) {
  Words names;
  for (const CLI::App* known : command.get_subcommands({})) {
    names.push_back(known->get_name());
  }
  return names;
}

Words completions(const CLI::App& app, Words words) {
  if (words.empty()) words.emplace_back();
  const std::string start = words.back();
  words.pop_back();
  Words candidates = candidates_after(app, words, start.starts_with('-'));
  std::erase_if(candidates, [&](const std::string& word) { return !word.starts_with(start); });
  return candidates;
}

void completion_command(const Invocation& invocation) {
  const std::string& script = completion_scripts().at(invocation.files.front());
  if (invocation.json) {
    print_script_json(script);
  } else {
    fmt::print("{}", script);
  }
}

}  // namespace dojo::cli
