// One request to the hub, or to where it redirects.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace dojo::checkpoint::hub {

struct Response {
  /// 0 if there was none.
  long status = 0;
  /// By their names in lower case.
  std::map<std::string, std::string> headers;
  /// Where a redirect leads, in full.
  std::string location;
  /// Why the transfer did not finish, if it did not.
  std::string failure;

  /// Empty if it is absent.
  std::string header(const std::string& name) const;
  bool is_success() const { return status == 200 || status == 206; }
};

struct Request {
  std::string url;
  /// The first byte that is wanted.
  std::int64_t start = 0;
  /// Gets each piece of a successful response's body. Without it, only the headers are asked for.
  std::function<void(const Response&, std::string_view)> receive;
  /// Sees each redirect, and says whether to follow it. By default all are followed.
  std::function<bool(const Response&)> follow;
};

/// The user's token goes with it, but only to the endpoint's own scheme, host and port.
Response send(Request request);

bool is_at_endpoint(const std::string& url);
/// For a path in a URL, which keeps its slashes, or for one part of it.
std::string percent_encoded(const std::string& text, bool keeps_slashes);

}  // namespace dojo::checkpoint::hub
