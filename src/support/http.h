// One HTTP transfer with libcurl. It is all inline, so that only its users link that library.
#pragma once

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/process.h"

namespace dojo {

/// Empty if the URL is malformed or lacks that part. A port defaults to the scheme's.
inline std::string url_part(const std::string& url, CURLUPart part) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  char* found = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parts.get(), part, &found, CURLU_DEFAULT_PORT) != CURLUE_OK) {
    return {};
  }
  std::string text = found;
  curl_free(found);
  return text;
}

/// In lower case, with no final dot.
inline std::string url_host(const std::string& url) {
  std::string host = url_part(url, CURLUPART_HOST);
  std::ranges::transform(host, host.begin(), [](unsigned char each) { return std::tolower(each); });
  if (host.ends_with('.')) host.pop_back();
  return host;
}

/// It follows no redirect, and honours the variables of proxies and certificates. It goes through a
/// multi handle, so that the caller can stop or throw between steps, outside C.
class HttpTransfer {
 public:
  HttpTransfer(const std::string& url, const std::vector<std::string>& headers) {
    if (!easy_ || !multi_) fail("cannot start libcurl");
    for (const std::string& header : headers) {
      headers_ = curl_slist_append(headers_, header.c_str());
    }
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_NOSIGNAL, 1L);
    // For any other host, libcurl reads the variables of proxies, and no_proxy, by itself.
    if (is_this_machine(url_host(url))) set(CURLOPT_PROXY, "");
    trust_named_certificates();
    curl_multi_add_handle(multi_, easy_);
  }
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_cleanup(easy_);
    curl_multi_cleanup(multi_);
    curl_slist_free_all(headers_);
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_, option, value);
  }

  template <class Value>
  Value get(CURLINFO info) const {
    Value value{};
    curl_easy_getinfo(easy_, info, &value);
    return value;
  }

  /// Waits a moment. Nothing if it is not over yet.
  std::optional<CURLcode> advance() {
    constexpr int kPollMilliseconds = 50;
    int count = 0;
    curl_multi_perform(multi_, &count);
    if (const CURLMsg* const end = curl_multi_info_read(multi_, &count)) return end->data.result;
    curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, nullptr);
    return std::nullopt;
  }

 private:
  static bool is_this_machine(const std::string& host) {
    return host == "localhost" || host.ends_with(".localhost") || host == "127.0.0.1" ||
           host == "[::1]";
  }

  /// The command curl reads these variables, but libcurl does not.
  void trust_named_certificates() {
    const std::optional<std::string> bundle = environment_variable("CURL_CA_BUNDLE");
    if (const auto file = bundle ? bundle : environment_variable("SSL_CERT_FILE")) {
      set(CURLOPT_CAINFO, file->c_str());
      set(CURLOPT_PROXY_CAINFO, file->c_str());
    }
    if (const auto folder = environment_variable("SSL_CERT_DIR"); folder && !bundle) {
      set(CURLOPT_CAPATH, folder->c_str());
      set(CURLOPT_PROXY_CAPATH, folder->c_str());
    }
  }

  CURL* easy_ = curl_easy_init();
  CURLM* multi_ = curl_multi_init();
  curl_slist* headers_ = nullptr;
};

}  // namespace dojo
