#pragma once

#include <filesystem>

#include "driver/build/options.h"
#include "tune/learn/endpoint.h"
#include "tune/search/searcher.h"

namespace dojo {

std::optional<learn::Endpoint> endpoint_for(const SearchOptions& options);

/// The policy that the search starts from, if any.
std::optional<std::filesystem::path> policy_file_for(const SearchOptions& options);

/// Fails unless the options name a search and a start, and an endpoint or a policy only where it is
/// of use.
search::SearcherFactory searcher_for(const SearchOptions& options);

}  // namespace dojo
