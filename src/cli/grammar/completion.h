// Completion in shells. Their scripts ask `dojo __complete WORD...`, and so never go out of date.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/grammar/parse.h"

namespace dojo::cli {

Words shell_names();
Words subcommand_names(const CLI::App& command);

/// What the last of `words`, which is unfinished, may become. Nothing where a file is due.
Words completions(const CLI::App& app, Words words);

void completion_command(const Invocation& invocation);

}  // namespace dojo::cli
