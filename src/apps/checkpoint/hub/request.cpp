#include "apps/checkpoint/hub/request.h"

#include <chrono>
#include <exception>

#include "apps/checkpoint/hub/environment.h"
#include "support/http.h"
#include "support/interruption.h"
#include "support/text.h"

namespace dojo::checkpoint::hub {
namespace {

constexpr int kMostRedirects = 10;
constexpr std::size_t kMostHeaderBytes = 1 << 20;

std::vector<std::string> headers_for(const Request& request) {
  std::vector<std::string> headers = {"Accept-Encoding: identity", "User-Agent: dojo"};
  if (request.start > 0) headers.push_back(fmt::format("Range: bytes={}-", request.start));
  const std::string token = is_at_endpoint(request.url) ? access_token() : "";
  if (!token.empty()) headers.push_back("Authorization: Bearer " + token);
  return headers;
}

/// A request and its response, with no redirect followed.
class Exchange {
 public:
  explicit Exchange(const Request& request)
      : request_(request), transfer_(request.url, headers_for(request)) {
    if (!request.receive) transfer_.set(CURLOPT_NOBODY, 1L);
    transfer_.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    transfer_.set(CURLOPT_HEADERFUNCTION, on_header);
    transfer_.set(CURLOPT_HEADERDATA, this);
    transfer_.set(CURLOPT_WRITEFUNCTION, on_body);
    transfer_.set(CURLOPT_WRITEDATA, this);
  }

  Response run() {
    const char* const variable =
        request_.receive ? "HF_HUB_DOWNLOAD_TIMEOUT" : "HF_HUB_ETAG_TIMEOUT";
    const std::chrono::duration<double> patience(timeout_seconds(variable));
    std::optional<CURLcode> end = transfer_.advance();
    for (; !end; end = transfer_.advance()) {
      throw_if_interrupted();
      if (Clock::now() - last_heard_ > patience) {
        response_.failure = fmt::format("nothing came for {} s ({})", patience.count(), variable);
        return response_;
      }
    }
    if (thrown_) std::rethrow_exception(thrown_);
    if (*end != CURLE_OK) response_.failure = curl_easy_strerror(*end);
    if (const char* const location = transfer_.get<const char*>(CURLINFO_REDIRECT_URL)) {
      response_.location = location;
    }
    return response_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t bytes,
                               Exchange* self) {
    self->response_.status = self->transfer_.get<long>(CURLINFO_RESPONSE_CODE);
    const std::string line(data, bytes);
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos) {
      std::string name = line.substr(0, colon);
      std::ranges::transform(name, name.begin(),
                             [](unsigned char each) { return std::tolower(each); });
      std::string value = line.substr(colon + 1);
      value.erase(value.find_last_not_of(" \t\r\n") + 1);
      self->response_.headers[name] = value.erase(0, value.find_first_not_of(" \t"));
    }
    return self->count_overhead(bytes);
  }

  static std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t bytes,
                             Exchange* self) {
    if (!self->response_.is_success()) return self->count_overhead(bytes);
    try {
      self->request_.receive(self->response_, {data, bytes});
    } catch (...) {
      self->thrown_ = std::current_exception();
      return 0;
    }
    self->last_heard_ = Clock::now();
    return bytes;
  }

  /// Headers, and the body of an error, may not go on for ever.
  std::size_t count_overhead(std::size_t bytes) {
    overhead_ += bytes;
    return overhead_ > kMostHeaderBytes ? 0 : bytes;
  }

  const Request& request_;
  Response response_;
  std::exception_ptr thrown_;
  std::size_t overhead_ = 0;
  Clock::time_point last_heard_ = Clock::now();
  HttpTransfer transfer_;
};

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Response send(Request request) {
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Response response = Exchange(request).run();
    if (response.location.empty() || (request.follow && !request.follow(response))) return response;
    const std::string scheme = url_part(response.location, CURLUPART_SCHEME);
    if (scheme != "https" && scheme != url_part(request.url, CURLUPART_SCHEME)) {
      fail("{} redirects to an address that is not HTTPS", url_host(request.url));
    }
    request.url = response.location;
  }
  fail("{} redirects over {} times", url_host(endpoint()), kMostRedirects);
}

bool is_at_endpoint(const std::string& url) {
  const std::string hub = endpoint();
  return url_host(url) == url_host(hub) &&
         url_part(url, CURLUPART_SCHEME) == url_part(hub, CURLUPART_SCHEME) &&
         url_part(url, CURLUPART_PORT) == url_part(hub, CURLUPART_PORT);
}

std::string percent_encoded(const std::string& text, bool keeps_slashes) {
  std::string encoded;
  for (const char each : text) {
    if (is_identifier_character(each) || each == '-' || each == '.' ||
        (keeps_slashes && each == '/')) {
      encoded += each;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(each));
    }
  }
  return encoded;
}

}  // namespace dojo::checkpoint::hub
