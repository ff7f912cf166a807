#include "driver/tune/strategy.h"

#include "support/text.h"
#include "tune/learn/searchers.h"

namespace dojo {
namespace {

std::optional<learn::Policy> policy_for(const SearchOptions& options, const std::string& encoder) {
  const std::optional<std::filesystem::path> file = policy_file_for(options);
  if (!file) return std::nullopt;
  try {
    return learn::read_policy(*file, encoder);
  } catch (const Error& error) {
    if (!options.policy.empty()) throw;
    fail("{}; remove it, or give `--policy none`", error.what());
  }
}

}  // namespace

std::optional<learn::Endpoint> endpoint_for(const SearchOptions& options) {
  if (!options.endpoint.empty()) return learn::Endpoint(options.endpoint, options.chat_model);
  if (!options.chat_model.empty()) fail("a model needs an endpoint");
  return std::nullopt;
}

std::optional<std::filesystem::path> policy_file_for(const SearchOptions& options) {
  if (options.method != "agent" || options.policy == "none") return std::nullopt;
  if (!options.policy.empty()) return options.policy;
  const auto usual = learn::usual_policy_file(learn::encoder_name(endpoint_for(options)));
  std::error_code counts_as_absent;
  if (usual && std::filesystem::exists(*usual, counts_as_absent)) return *usual;
  if (options.endpoint.empty()) return learn::kBuiltInPolicy;
  return std::nullopt;
}

search::SearcherFactory searcher_for(const SearchOptions& options) {
  if (options.start != "expert" && options.start != "plain") {
    fail("a search starts from expert or plain, not {}", in_quotes(options.start));
  }
  const std::optional<learn::Endpoint> endpoint = endpoint_for(options);
  if (options.method == "agent") {
    const std::optional<learn::Policy> policy = policy_for(options, learn::encoder_name(endpoint));
    return [endpoint, policy](const search::Start& start) {
      return learn::make_agent_searcher(start, endpoint, policy);
    };
  }
  if (!options.policy.empty()) fail("only the search agent uses a policy");
  if (options.method == "llm") {
    if (!endpoint) fail("the search llm needs an endpoint, the URL of a chat server");
    return [endpoint](const search::Start& start) {
      return learn::make_chat_searcher(start, *endpoint);
    };
  }
  if (options.method != "anneal" && options.method != "random") {
    fail("there is no search {}; the searches are anneal, random, agent and llm",
         in_quotes(options.method));
  }
  if (endpoint) fail("only the searches agent and llm use an endpoint");
  return options.method == "anneal" ? search::make_annealer : search::make_random_searcher;
}

}  // namespace dojo
