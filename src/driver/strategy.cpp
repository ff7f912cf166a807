#include "driver/strategy.h"

#include "learn/searchers.h"
#include "support/text.h"

namespace dojo {

search::SearcherFactory searcher_for(const Options& options) {
  if (options.start != "expert" && options.start != "plain") {
    fail("a search starts from expert or plain, not {}", in_quotes(options.start));
  }
  std::optional<learn::Endpoint> endpoint;
  if (!options.endpoint.empty()) endpoint.emplace(options.endpoint, options.model);
  if (!endpoint && !options.model.empty()) fail("a model needs an endpoint");
  if (options.search == "agent") {
    return [endpoint](const search::Start& start) {
      return learn::make_agent_searcher(start, endpoint);
    };
  }
  if (options.search == "llm") {
    if (!endpoint) fail("the search llm needs an endpoint, such as http://localhost:8080/v1");
    return [endpoint](const search::Start& start) {
      return learn::make_chat_searcher(start, *endpoint);
    };
  }
  if (options.search != "anneal" && options.search != "random") {
    fail("there is no search {}; the searches are anneal, random, agent and llm",
         in_quotes(options.search));
  }
  if (endpoint) fail("only the searches agent and llm use an endpoint");
  return options.search == "anneal" ? search::make_annealer : search::make_random_searcher;
}

}  // namespace dojo
