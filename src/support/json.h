// Reading JSON that others may have written. The library is slow to compile, so few headers
// include this.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

using Json = nlohmann::ordered_json;

/// Fails, with the place, unless the text is JSON. `what` is as in `a bundle's manifest`.
Json parse_json(std::string_view text, std::string_view what);
/// On one line, unless there is an indent. Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& json, int indent = -1);

/// A value of a document, and the way to it. Reading it as what it is not is an Error.
class JsonField {
 public:
  JsonField(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  bool is_null() const { return json_.is_null(); }
  bool has(const std::string& name) const { return json_.is_object() && json_.contains(name); }
  JsonField operator[](const std::string& name) const;
  std::vector<JsonField> elements() const;
  std::map<std::string, JsonField> members() const;

  std::string text() const;
  /// These are safe to print.
  std::string line() const;
  std::vector<std::string> lines() const;
  bool flag() const;
  /// `least` is not negative.
  std::int64_t whole_number(std::int64_t least,
                            std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// An object of whole numbers.
  std::map<std::string, std::int64_t> counts() const;
  double number() const;
  double seconds() const;

  void expect(bool holds, std::string_view what) const;

 private:
  const Json& json_;
  std::string path_;
};

}  // namespace dojo
