#include "apps/checkpoint/hub/remote.h"

#include <charconv>
#include <thread>

#include "apps/checkpoint/hub/cache.h"
#include "apps/checkpoint/hub/environment.h"
#include "apps/checkpoint/hub/name.h"
#include "support/http.h"
#include "support/interruption.h"
#include "support/suggest.h"
#include "support/text.h"

namespace dojo::checkpoint::hub {
namespace {

std::optional<std::int64_t> parse_count(const std::string& text) {
  std::int64_t count = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 0) return std::nullopt;
  return count;
}

std::string file_url(const std::string& repository, const std::string& revision,
                     const std::string& file) {
  return fmt::format("{}/{}/resolve/{}/{}", endpoint(), repository,
                     percent_encoded(revision, /*keeps_slashes=*/false),
                     percent_encoded(file, /*keeps_slashes=*/true));
}

/// For a large file the hub redirects to its store, and describes the file in the redirect.
Response ask_for_headers(const std::string& url) {
  std::map<std::string, std::string> carried;
  const auto follow = [&](const Response& redirect) {
    for (const char* name : {"x-repo-commit", "x-linked-etag", "x-linked-size"}) {
      if (redirect.headers.contains(name)) carried.emplace(name, redirect.header(name));
    }
    return carried.size() < 3;
  };
  Response response = send({.url = url, .follow = follow});
  response.headers.merge(carried);
  return response;
}

std::string token_advice() {
  return access_token().empty() ? "set HF_TOKEN to a token that may read it"
                                : "check that your token (HF_TOKEN, or the token file) may read it";
}

[[noreturn]] void explain_refusal(const Response& response, const std::string& repository,
                                  const std::string& revision) {
  const std::string code = response.header("x-error-code");
  const std::string host = url_host(endpoint());
  if (code == "RevisionNotFound") fail("{} has no revision {}", repository, in_quotes(revision));
  if (code == "GatedRepo") {
    throw Unavailable(fmt::format("{} is gated: accept its terms on its page at {}, and {}",
                                  repository, host, token_advice()));
  }
  if (code == "RepoNotFound" || response.status == 401 || response.status == 403) {
    throw Unavailable(fmt::format(
        "there is no folder {}, and {} shows no such model (HTTP {}); if it is private, {}{}",
        repository, host, response.status, token_advice(),
        did_you_mean(repository, Cache(repository).repositories())));
  }
  throw Unavailable(fmt::format("cannot get {} from {}: {}", repository, host, cause_of(response)));
}

/// Empty unless it is fit to be a file's name.
std::string plain_etag(std::string etag) {
  constexpr std::size_t kLongestEtag = 128;
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  const auto is_plain = [](char each) { return is_identifier_character(each) || each == '-'; };
  return etag.size() <= kLongestEtag && std::ranges::all_of(etag, is_plain) ? etag : "";
}

RemoteFile describe_file(const Response& response, const std::string& repository,
                         const std::string& file) {
  const auto linked_or = [&](const std::string& linked, const std::string& own) {
    return response.header(response.headers.contains(linked) ? linked : own);
  };
  const std::string commit = response.header("x-repo-commit");
  const std::string etag = plain_etag(linked_or("x-linked-etag", "etag"));
  const std::optional<std::int64_t> size =
      parse_count(linked_or("x-linked-size", "content-length"));
  if (!is_commit(commit) || etag.empty() || !size) {
    throw Unavailable(fmt::format(
        "{} does not answer as a hub does: it gave no valid commit, ETag and size for {} of {}",
        url_host(endpoint()), file, repository));
  }
  return {file, file_url(repository, commit, file), commit, etag, *size};
}

}  // namespace

std::optional<RemoteFile> look_up(const std::string& repository, const std::string& revision,
                                  const std::string& file) {
  const std::string url = file_url(repository, revision, file);
  Response response = ask_for_headers(url);
  // With no answer at all there is likely no network, and the user should hear so at once.
  for (int failures = 1; response.status != 0 && wait_to_retry(response, failures); ++failures) {
    response = ask_for_headers(url);
  }
  if (response.status == 200 || !response.location.empty()) {
    return describe_file(response, repository, file);
  }
  const std::string code = response.header("x-error-code");
  if (response.status == 404 && (code.empty() || code == "EntryNotFound")) return std::nullopt;
  explain_refusal(response, repository, revision);
}

bool wait_to_retry(const Response& response, int failures) {
  constexpr int kMostFailures = 4;
  constexpr std::int64_t kLongestWaitSeconds = 30;
  const bool is_busy = response.status == 408 || response.status == 429 || response.status >= 500;
  const bool broke_off = !response.failure.empty() && response.status < 400;
  if (failures >= kMostFailures || (!is_busy && !broke_off)) return false;

  using namespace std::chrono;
  milliseconds wait = milliseconds(250) * failures;
  if (const auto asked = parse_count(response.header("retry-after"))) {
    if (*asked > kLongestWaitSeconds) return false;
    wait = seconds(*asked);
  }
  for (constexpr milliseconds kStep(50); wait.count() > 0; wait -= kStep) {
    throw_if_interrupted();
    std::this_thread::sleep_for(kStep);
  }
  return true;
}

std::string cause_of(const Response& response) {
  if (response.status == 429) return "too many requests (HTTP 429); try later";
  if (response.status < 400 && !response.failure.empty()) return response.failure;
  return fmt::format("HTTP {}", response.status);
}

}  // namespace dojo::checkpoint::hub
