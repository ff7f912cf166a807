// What a search tries before it has ideas of its own.
#pragma once

#include "tune/search/planner.h"

namespace dojo::search {

/// The fastest of earlier runs, which a run that was killed may have measured without confirming.
std::vector<Measurement> unconfirmed_leaders(const std::vector<Measurement>& history,
                                             const Names& judged);

/// For what was good on other machines, and at other sizes.
std::vector<Recipe> first_recipes(const std::vector<Measurement>& hints,
                                  const std::vector<Choices>& near);

}  // namespace dojo::search
