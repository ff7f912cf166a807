#include "tune/learn/http.h"

#include "support/http.h"

namespace dojo::learn {
namespace {

constexpr std::size_t kLongestReply = 64 << 20;

std::size_t collect(const char* data, std::size_t /*one*/, std::size_t bytes, std::string* body) {
  if (body->size() + bytes > kLongestReply) return 0;
  body->append(data, bytes);
  return bytes;
}

}  // namespace

std::optional<Reply> send(const Request& request, const search::Stop& stop) {
  std::vector<std::string> headers = {"Content-Type: application/json", "Expect:"};
  if (!request.key.empty()) headers.push_back("Authorization: Bearer " + request.key);
  std::string body;
  HttpTransfer transfer(request.url, headers);
  transfer.set(CURLOPT_COPYPOSTFIELDS, request.json.c_str());
  transfer.set(CURLOPT_TIMEOUT_MS, static_cast<long>(1000 * request.most_seconds));
  transfer.set(CURLOPT_WRITEFUNCTION, collect);
  transfer.set(CURLOPT_WRITEDATA, &body);
  while (!stop()) {
    const std::optional<CURLcode> end = transfer.advance();
    if (!end) continue;
    if (*end != CURLE_OK) return Reply{0, curl_easy_strerror(*end)};
    return Reply{transfer.get<long>(CURLINFO_RESPONSE_CODE), body,
                 static_cast<double>(transfer.get<curl_off_t>(CURLINFO_RETRY_AFTER))};
  }
  return std::nullopt;
}

}  // namespace dojo::learn
