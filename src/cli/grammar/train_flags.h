#pragma once

#include <CLI/CLI.hpp>

#include "apps/training/recipe.h"

namespace dojo::cli {

/// Those of `dojo train` that no other command has.
void add_train_flags(CLI::App& command, training::Recipe& recipe);

}  // namespace dojo::cli
