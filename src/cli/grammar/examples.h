#pragma once

#include <CLI/CLI.hpp>

namespace dojo::cli {

/// Ends the help of the program, and of each command under it, with an example.
void add_examples(CLI::App& app);

}  // namespace dojo::cli
