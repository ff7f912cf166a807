#include "learn/http.h"

#include <curl/curl.h>

#include "support/process.h"

namespace dojo::learn {
namespace {

constexpr std::size_t kLongestReply = 64 << 20;
constexpr int kPollMilliseconds = 50;

std::size_t collect(const char* data, std::size_t /*one*/, std::size_t bytes, std::string* body) {
  if (body->size() + bytes > kLongestReply) return 0;
  body->append(data, bytes);
  return bytes;
}

/// It goes through a multi handle, so that `stop`, which may throw, is not called from within C.
class Transfer {
 public:
  explicit Transfer(const Request& request) {
    if (!easy_ || !multi_) fail("cannot start libcurl");
    headers_ = curl_slist_append(headers_, "Content-Type: application/json");
    headers_ = curl_slist_append(headers_, "Expect:");
    if (!request.key.empty())
      headers_ = curl_slist_append(headers_, ("Authorization: Bearer " + request.key).c_str());
    const std::string direct =
        "localhost,127.0.0.1,::1," +
        environment_variable("no_proxy").value_or(environment_variable("NO_PROXY").value_or(""));
    curl_easy_setopt(easy_, CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(easy_, CURLOPT_NOPROXY, direct.c_str());
    curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, headers_);
    curl_easy_setopt(easy_, CURLOPT_COPYPOSTFIELDS, request.json.c_str());
    curl_easy_setopt(easy_, CURLOPT_TIMEOUT_MS, static_cast<long>(1000 * request.most_seconds));
    curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, &body_);
    curl_multi_add_handle(multi_, easy_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
    curl_slist_free_all(headers_);
  }

  /// Waits a moment. Nothing if it is not over yet.
  std::optional<Reply> advance() {
    int count = 0;
    curl_multi_perform(multi_, &count);
    const CURLMsg* const end = curl_multi_info_read(multi_, &count);
    if (end == nullptr) {
      curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, nullptr);
      return std::nullopt;
    }
    if (end->data.result != CURLE_OK) return Reply{0, curl_easy_strerror(end->data.result)};
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &retry_after);
    return Reply{status, body_, static_cast<double>(retry_after)};
  }

 private:
  CURL* easy_ = curl_easy_init();
  CURLM* multi_ = curl_multi_init();
  curl_slist* headers_ = nullptr;
  std::string body_;
};

}  // namespace

std::optional<Reply> send(const Request& request, const search::Stop& stop) {
  Transfer transfer(request);
  while (!stop()) {
    if (auto reply = transfer.advance()) return reply;
  }
  return std::nullopt;
}

}  // namespace dojo::learn
