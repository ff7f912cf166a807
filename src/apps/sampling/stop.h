// Ends a stream of text at the first stop string, and shows none of that string.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dojo::sampling {

/// The string that is completed first stops the text, and of two that end together, the longer. So
/// it does not matter how the text is cut into pieces.
class StopStrings {
 public:
  /// Fails if one is empty.
  explicit StopStrings(std::vector<std::string> strings);

  /// What may be shown now. What could begin a stop string is held back.
  std::string add(std::string_view text);
  bool has_stopped() const { return has_stopped_; }
  /// What was held back, for when the text ends for another reason.
  std::string finish();

 private:
  /// Knuth, Morris and Pratt's search for one string.
  struct Search {
    explicit Search(std::string wanted);
    void read(char byte);

    std::string string;
    /// For each length matched, the next shorter that would match too.
    std::vector<std::size_t> fallback;
    std::size_t matched = 0;
  };

  std::vector<Search> searches_;
  std::string held_;
  bool has_stopped_ = false;
};

}  // namespace dojo::sampling
