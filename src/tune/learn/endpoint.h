// A server that speaks OpenAI's API. It is the only thing that Dojo ever sends anything to.
#pragma once

#include <nlohmann/json.hpp>

#include "tune/search/candidate.h"

namespace dojo::learn {

/// The server refused a request for the length of its text, or for the number of its texts.
class TooLong : public Error {
 public:
  using Error::Error;
};

/// The server wants the limit on a reply as `max_completion_tokens`, which older ones do not know.
class RefusedMaxTokens : public Error {
 public:
  using Error::Error;
};

/// The search was told to stop while it waited.
class Abandoned : public Error {
 public:
  Abandoned() : Error("the search ended while it waited for the endpoint") {}
};

struct Patience {
  double seconds_for_a_reply = 120;
  int attempts = 4;
  /// It doubles after each attempt. A server may ask for more; past the longest, it has failed.
  double first_pause_seconds = 0.5;
  double longest_pause_seconds = 900;
};

class Endpoint {
 public:
  /// `url` is as in `http://localhost:8080/v1`. The key, if any, is `$DOJO_API_KEY`.
  Endpoint(std::string url, std::string model, Patience patience = {});

  const std::string& model() const { return model_; }

  /// Posts to a path such as `embeddings`, with the model's name. It tries again after a time-out,
  /// a 429 or a 5xx, and then fails.
  nlohmann::json post(const std::string& path, nlohmann::json request,
                      const search::Stop& stop) const;
  /// A server may quote the key, so its words go through this before they are shown.
  std::string without_key(std::string text) const;

 private:
  std::string url_;
  std::string model_;
  std::string key_;
  Patience patience_;
};

}  // namespace dojo::learn
