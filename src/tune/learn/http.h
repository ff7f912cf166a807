#pragma once

#include <optional>

#include "tune/search/candidate.h"

namespace dojo::learn {

struct Request {
  std::string url;
  std::string key;
  std::string json;
  double most_seconds = 0;
};

struct Reply {
  /// 0 if there was none, and then `body` says why.
  long status = 0;
  std::string body;
  double retry_after_seconds = 0;
};

/// One POST, which follows no redirect. Nothing if `stop` came first.
std::optional<Reply> send(const Request& request, const search::Stop& stop);

}  // namespace dojo::learn
