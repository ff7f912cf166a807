// The searches that learn, or that ask a model.
#pragma once

#include "tune/learn/encoder.h"
#include "tune/learn/policy.h"
#include "tune/search/searcher.h"

namespace dojo::learn {

/// It embeds programs by their structure, or else at the endpoint.
std::unique_ptr<search::Searcher> make_agent_searcher(const search::Start& start,
                                                      const std::optional<Endpoint>& endpoint,
                                                      const std::optional<Policy>& policy);

std::unique_ptr<search::Searcher> make_chat_searcher(const search::Start& start,
                                                     const Endpoint& endpoint);

}  // namespace dojo::learn
