// Answers one JSON request on stdin, for the tests that compare sampling with other libraries.
// Bytes travel as lists of numbers.
#include <iostream>
#include <random>

#include "apps/sampling/constraint.h"
#include "apps/sampling/sampler.h"
#include "support/error.h"
#include "support/json.h"

namespace dojo::sampling {
namespace {

using SharedVocabulary = std::shared_ptr<const Vocabulary>;

SharedVocabulary vocabulary_of(const Json& request) {
  std::vector<std::string> tokens;
  for (const std::vector<char> bytes : request.at("vocabulary")) {
    tokens.emplace_back(bytes.begin(), bytes.end());
  }
  return std::make_shared<Vocabulary>(tokens, request.at("end_tokens"));
}

/// How often each token is drawn first.
Json count_draws(const Json& request) {
  Sampler sampler({.temperature = request.at("temperature"),
                   .top_p = request.at("top_p"),
                   .top_k = request.at("top_k")});
  const std::vector<float> logits = request.at("logits");
  std::optional<Constraint> start;
  if (request.contains("schema")) {
    start.emplace(Schema::parse(request["schema"].dump(), "schema"), vocabulary_of(request));
    start->allowed();
  }
  std::vector<int> counts(logits.size());
  for (int draws = request.at("draws"); draws > 0; --draws) {
    std::optional<Constraint> constraint = start;
    ++counts[sampler.choose(logits, constraint ? &*constraint : nullptr)];
  }
  return counts;
}

void check_mask(const Constraint& constraint) {
  TokenMask one_by_one(constraint.allowed().size());
  for (Token token = 0; token < static_cast<Token>(constraint.vocabulary().size()); ++token) {
    if (constraint.allows(token)) add_to_mask(one_by_one, token);
  }
  if (one_by_one != constraint.allowed()) internal_error("the mask differs from allows()");
}

/// From random logits. `bias` is added to them more and more, so that the text ends.
Json generate(Constraint& constraint, const Json& request, std::mt19937& random) {
  const std::vector<float> bias = request.at("bias");
  Sampler sampler({.temperature = static_cast<double>(random() % 2), .seed = random()});
  std::vector<float> logits(bias.size());
  std::vector<Token> tokens;
  while (tokens.size() < request.at("most_tokens")) {
    for (std::size_t token = 0; token < logits.size(); ++token) {
      const float noise = static_cast<float>(random()) * 0x1p-30F;
      logits[token] = noise + bias[token] * static_cast<float>(tokens.size());
    }
    check_mask(constraint);
    tokens.push_back(sampler.choose(logits, &constraint));
    if (constraint.vocabulary().is_end(tokens.back())) break;
  }
  return tokens;
}

bool accepts(Constraint constraint, const std::vector<Token>& tokens) {
  for (const Token token : tokens) {
    if (!constraint.allows(token)) return false;
    constraint.advance(token);
  }
  return constraint.is_complete();
}

Json try_schemas(const Json& request) {
  const SharedVocabulary vocabulary = vocabulary_of(request);
  std::mt19937 random;
  Json answers = Json::array();
  for (const Json& task : request.at("tasks")) {
    Json answer{{"generated", Json::array()}, {"accepted", Json::array()}};
    try {
      const Constraint start(Schema::parse(task.at("schema").get<std::string>(), "schema"),
                             vocabulary);
      for (int count = task.at("generate"); count > 0; --count) {
        Constraint constraint = start;
        answer["generated"].push_back(generate(constraint, request, random));
      }
      for (const Json& tokens : task.at("texts")) {
        answer["accepted"].push_back(accepts(start, tokens));
      }
    } catch (const Error& error) {
      answer["error"] = error.what();
    }
    answers.push_back(answer);
  }
  return answers;
}

}  // namespace
}  // namespace dojo::sampling

int main() {
  std::ios::sync_with_stdio(false);
  const dojo::Json request = dojo::Json::parse(std::cin);
  std::cout << dojo::json_text(request.contains("draws") ? dojo::sampling::count_draws(request)
                                                         : dojo::sampling::try_schemas(request));
}
