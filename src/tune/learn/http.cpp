#include "tune/learn/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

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

bool is_on_this_machine(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  char* name = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parts.get(), CURLUPART_HOST, &name, 0) != CURLUE_OK) {
    return false;
  }
  std::string host = name;
  curl_free(name);
  std::ranges::transform(host, host.begin(), [](unsigned char each) { return std::tolower(each); });
  if (host.ends_with('.')) host.pop_back();
  return host == "localhost" || host.ends_with(".localhost") || host == "127.0.0.1" ||
         host == "[::1]";
}

/// The command curl reads these variables, but libcurl does not.
void trust_named_certificates(CURL* easy) {
  const std::optional<std::string> bundle = environment_variable("CURL_CA_BUNDLE");
  if (const auto file = bundle ? bundle : environment_variable("SSL_CERT_FILE")) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, file->c_str());
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, file->c_str());
  }
  if (const auto folder = environment_variable("SSL_CERT_DIR"); folder && !bundle) {
    curl_easy_setopt(easy, CURLOPT_CAPATH, folder->c_str());
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, folder->c_str());
  }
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
    curl_easy_setopt(easy_, CURLOPT_URL, request.url.c_str());
    // For any other host, libcurl reads the variables of proxies, and no_proxy, by itself.
    if (is_on_this_machine(request.url)) curl_easy_setopt(easy_, CURLOPT_PROXY, "");
    trust_named_certificates(easy_);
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
