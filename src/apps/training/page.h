#pragma once

#include <string>

#include "apps/training/history.h"
#include "apps/training/recipe.h"

namespace dojo::training {

/// An HTML page. It has no times, so a run that was interrupted gives the same.
std::string render_curves(const std::string& model, const Recipe& recipe, const History& history);

}  // namespace dojo::training
