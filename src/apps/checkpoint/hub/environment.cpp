#include "apps/checkpoint/hub/environment.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "apps/checkpoint/input.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo::checkpoint::hub {
namespace {

namespace fs = std::filesystem;

fs::path home_folder() {
  const std::optional<std::string> home = environment_variable("HOME");
  if (!home) fail("cannot find Hugging Face's cache: set HOME or HF_HOME");
  return *home;
}

std::optional<fs::path> path_variable(const char* variable) {
  const std::optional<std::string> value = environment_variable(variable);
  if (!value) return std::nullopt;
  return value->starts_with("~/") ? home_folder() / value->substr(2) : fs::path(*value);
}

fs::path hugging_face_home() {
  if (auto folder = path_variable("HF_HOME")) return *folder;
  const std::optional<fs::path> caches = path_variable("XDG_CACHE_HOME");
  return (caches ? *caches : home_folder() / ".cache") / "huggingface";
}

/// No message may hold the token.
std::string checked_token(const std::string& text, const std::string& source) {
  const std::vector<std::string> words = words_of(text);
  if (words.empty()) return {};
  const auto is_visible = [](char each) { return each > ' ' && each <= '~'; };
  if (words.size() > 1 || !std::ranges::all_of(words[0], is_visible)) {
    fail("{} does not hold a token: that is one word of ASCII", source);
  }
  return words[0];
}

std::optional<fs::path> token_file() {
  if (auto file = path_variable("HF_TOKEN_PATH")) return file;
  const bool has_home = std::ranges::any_of(
      std::array{"HF_HOME", "XDG_CACHE_HOME", "HOME"},
      [](const char* variable) { return environment_variable(variable).has_value(); });
  if (!has_home) return std::nullopt;
  return hugging_face_home() / "token";
}

}  // namespace

fs::path cache_folder() {
  for (const char* variable : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}) {
    if (auto folder = path_variable(variable)) return *folder;
  }
  return hugging_face_home() / "hub";
}

std::string endpoint() {
  std::string url = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    fail("HF_ENDPOINT must start with https:// or http://");
  }
  url.erase(url.find_last_not_of('/') + 1);
  return url;
}

std::string access_token() {
  constexpr std::size_t kLongestToken = 1 << 16;
  if (is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  for (const char* variable : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    if (const auto value = environment_variable(variable)) return checked_token(*value, variable);
  }
  const std::optional<fs::path> file = token_file();
  if (!file || !is_present(*file)) return {};
  return checked_token(read_file(*file, kLongestToken), *file);
}

bool is_set(const char* variable) {
  const std::string value = environment_variable(variable).value_or("");
  return std::ranges::any_of(std::array{"1", "on", "yes", "true"}, [&](const char* word) {
    return ::strcasecmp(value.c_str(), word) == 0;
  });
}

bool is_offline() { return is_set("HF_HUB_OFFLINE") || is_set("TRANSFORMERS_OFFLINE"); }

double timeout_seconds(const char* variable) {
  constexpr double kDefault = 10;
  constexpr double kDay = 24 * 60 * 60;
  const std::string text = environment_variable(variable).value_or("0");
  double seconds = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds >= 0)) {
    fail("{} must be a number of seconds, not {}", variable, in_quotes(text));
  }
  return seconds == 0 ? kDefault : std::min(seconds, kDay);
}

}  // namespace dojo::checkpoint::hub
