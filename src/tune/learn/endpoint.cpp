#include "tune/learn/endpoint.h"

#include <thread>

#include "backend/run/timing.h"
#include "support/process.h"
#include "support/text.h"
#include "tune/learn/http.h"

namespace dojo::learn {
namespace {

bool mentions(const Reply& reply, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return reply.body.find(phrase) != std::string::npos;
  });
}

bool is_bad_request(const Reply& reply) { return reply.status == 400 || reply.status == 422; }

/// Servers agree on no status for this.
bool complains_of_length(const Reply& reply) {
  if (reply.status == 413) return true;
  if (is_bad_request(reply) && mentions(reply, {"batch size", "too many", "Too many"})) return true;
  return reply.status != 429 &&
         mentions(reply, {"too large", "too long", "context length", "context size"});
}

std::string status_text(long status, bool has_key) {
  if (status == 0) return "gave no answer";
  const char* hint = "";
  if (status / 100 == 3) hint = " (redirects are not followed)";
  if (status == 401 && !has_key) hint = " ($DOJO_API_KEY is not set)";
  return fmt::format("answered {}{}", status, hint);
}

void pause_for(double seconds, const search::Stop& stop) {
  for (const Stopwatch clock; clock.seconds() < seconds;) {
    if (stop()) throw Abandoned();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

Endpoint::Endpoint(std::string url, std::string model, Patience patience)
    : url_(std::move(url)),
      model_(std::move(model)),
      key_(environment_variable("DOJO_API_KEY").value_or("")),
      patience_(patience) {
  if (url_.find_first_of("@?#") != std::string::npos) {
    fail("an endpoint takes no password or query; put its key in $DOJO_API_KEY");
  }
  if (!url_.starts_with("http://") && !url_.starts_with("https://")) {
    fail("{} is not an endpoint, such as http://localhost:8080/v1", in_quotes(url_));
  }
  if (key_.find_first_of("\r\n") != std::string::npos) fail("$DOJO_API_KEY has a line break");
  while (url_.ends_with('/')) {
    url_.pop_back();
  }
  if (url_.ends_with("/embeddings") || url_.ends_with("/chat/completions")) {
    fail("give the endpoint without its /embeddings or /chat/completions");
  }
  if (url_.find('/', url_.find("//") + 2) == std::string::npos) url_ += "/v1";
}

nlohmann::json Endpoint::post(const std::string& path, nlohmann::json request,
                              const search::Stop& stop) const {
  if (!model_.empty()) request["model"] = model_;
  const Request sent{url_ + '/' + path, key_,
                     request.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                     patience_.seconds_for_a_reply};
  double pause = patience_.first_pause_seconds;
  for (int attempt = 1;; ++attempt, pause *= 2) {
    const std::optional<Reply> reply = send(sent, stop);
    if (!reply) throw Abandoned();
    if (reply->status == 200) return nlohmann::json::parse(reply->body, nullptr, false);
    const std::string status = status_text(reply->status, !key_.empty());
    const std::string fault =
        fmt::format("{} {}: {}", printable(sent.url), status, printable(without_key(reply->body)));
    if (complains_of_length(*reply)) throw TooLong(fault);
    if (is_bad_request(*reply) && mentions(*reply, {"max_tokens", "max_completion_tokens"}))
      throw RefusedMaxTokens(fault);
    const bool may_pass = reply->status == 0 || reply->status == 429 || reply->status >= 500;
    if (!may_pass || attempt == patience_.attempts) throw Error(fault);
    if (reply->retry_after_seconds > patience_.longest_pause_seconds)
      fail("{}; it asks for a wait of {:.0f} s", fault, reply->retry_after_seconds);
    pause_for(std::max(pause, reply->retry_after_seconds), stop);
  }
}

std::string Endpoint::without_key(std::string text) const {
  if (key_.empty()) return text;
  for (auto at = text.find(key_); at != std::string::npos; at = text.find(key_, at + 3)) {
    text.replace(at, key_.size(), "***");
  }
  return text;
}

}  // namespace dojo::learn
