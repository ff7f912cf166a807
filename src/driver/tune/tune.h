// Search, remember, build.
#pragma once

#include <functional>

#include "driver/build/build.h"
#include "tune/search/search.h"

namespace dojo {

/// Where a search tells of its progress on standard error.
enum class Progress : std::uint8_t { OnTerminal, Always };

struct Tuning {
  Build built;
  search::Report report;
  /// The open sizes at which candidates were timed.
  Sizes sizes;
};

/// What was measured elsewhere for a kernel, as search::Settings takes it.
using Hints = std::function<std::vector<Measurement>(const Task&)>;

/// Searches for the budget, and builds with the best schedules. Once `is_interrupted` says so, it
/// ends the search and keeps the best so far; if that throws, it ends at once.
Tuning tune(const Source& source, const BuildOptions& options, const SearchOptions& searching,
            Progress progress, const std::function<bool()>& is_interrupted = {},
            const Hints& hints = {});

/// Fails unless the options ask for a search that can be made.
void check_search_options(const SearchOptions& searching);
/// Adds to the build's warnings what the user should know of the search.
void add_search_warnings(Tuning& tuning, const Sizes& typical, double budget);

/// The settings that the options and this machine decide.
search::Settings search_settings(const SearchOptions& searching,
                                 const std::function<bool()>& is_interrupted);

/// The same as tune(), but a budget of 0 only builds.
Build tune_and_build(const Source& source, const BuildOptions& options,
                     const SearchOptions& searching,
                     const std::function<bool()>& is_interrupted = {});

}  // namespace dojo
