#include "apps/sampling/stop.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace dojo::sampling {

StopStrings::Search::Search(std::string wanted)
    : string(std::move(wanted)), fallback(string.size() + 1) {
  for (std::size_t length = 2; length <= string.size(); ++length) {
    read(string[length - 1]);
    fallback[length] = matched;
  }
  matched = 0;
}

void StopStrings::Search::read(char byte) {
  while (matched > 0 && string[matched] != byte) {
    matched = fallback[matched];
  }
  if (string[matched] == byte) ++matched;
}

StopStrings::StopStrings(std::vector<std::string> strings) {
  for (std::string& string : strings) {
    if (string.empty()) fail("a stop string must not be empty");
    searches_.emplace_back(std::move(string));
  }
}

std::string StopStrings::add(std::string_view text) {
  if (has_stopped_) return {};
  for (const char byte : text) {
    held_ += byte;
    std::size_t found = 0;
    for (Search& search : searches_) {
      search.read(byte);
      if (search.matched == search.string.size()) found = std::max(found, search.matched);
    }
    if (found > 0) {
      has_stopped_ = true;
      held_.resize(held_.size() - found);
      return finish();
    }
  }
  std::size_t undecided = 0;
  for (const Search& search : searches_) {
    undecided = std::max(undecided, search.matched);
  }
  std::string shown = held_.substr(0, held_.size() - undecided);
  held_.erase(0, shown.size());
  return shown;
}

std::string StopStrings::finish() {
  for (Search& search : searches_) {
    search.matched = 0;
  }
  return std::exchange(held_, {});
}

}  // namespace dojo::sampling
