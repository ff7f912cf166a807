// One text as it is generated: what is asked for, and what has come of it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/sampling/constraint.h"
#include "apps/sampling/sampler.h"
#include "apps/sampling/stop.h"
#include "apps/tokenizer/tokenizer.h"

namespace dojo::language {

using tokenizer::Token;

inline constexpr std::int64_t kUsualMostTokens = 512;

struct Request {
  std::vector<Token> prompt;
  std::int64_t most_tokens = kUsualMostTokens;
  sampling::Settings sampling;
  std::vector<std::string> stops;
  std::optional<sampling::Schema> schema;
};

enum class Ending : std::uint8_t {
  /// By an end token, a stop string or the end of the schema's value.
  Stop,
  /// By the request's limit.
  Length,
  Context,
};

/// What a sequence has gained.
struct Output {
  std::string text;
  /// An end token is not among them.
  std::vector<Token> tokens;
  std::optional<Ending> ending;
  /// How many of the prompt's tokens the cache held already.
  std::int64_t cached_tokens = 0;
};

/// What all of a model's sequences have in common.
struct Language {
  tokenizer::Tokenizer tokenizer;
  std::vector<Token> end_tokens;
  std::int64_t context = 0;
  /// Null until a request has a schema.
  std::shared_ptr<const sampling::Vocabulary> vocabulary;
};

class Sequence {
 public:
  /// `language` must outlive it.
  Sequence(Request request, const Language& language);

  /// The prompt and what follows it.
  const std::vector<Token>& tokens() const { return tokens_; }
  bool has_ended() const { return output_.ending.has_value(); }
  bool has_news() const { return has_ended() || !output_.text.empty(); }

  void note_cached(std::int64_t count) { output_.cached_tokens = count; }
  /// Chooses the token that follows tokens().
  void advance(std::span<const float> logits);
  /// What it has gained since the last call.
  Output take();

 private:
  void end(Ending ending);

  const Language& language_;
  std::vector<Token> tokens_;
  std::int64_t tokens_left_;
  sampling::Sampler sampler_;
  std::optional<sampling::Constraint> constraint_;
  sampling::StopStrings stops_;
  tokenizer::StreamDecoder decoder_;
  Output output_;
};

}  // namespace dojo::language
