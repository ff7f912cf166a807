// Chat templates, which turn a conversation into a prompt as `transformers` does.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {
using Json = nlohmann::ordered_json;
}

namespace dojo::chat {

/// A stretch of a prompt. Special tokens must not be looked for in one that is from the data.
struct Span {
  std::string text;
  bool is_from_data = false;
};

/// Immutable, cheap to copy and thread-safe. Errors start with `FILE:LINE:COLUMN: `.
class Template {
 public:
  static Template parse(std::string_view source, const std::string& file_name);

  /// The members of both objects are the template's variables. What comes from `data`, as
  /// `{"messages": [...], "tools": [...]}`, is marked. What comes from `settings`, as
  /// `{"bos_token": "<s>", "add_generation_prompt": true}`, is not.
  /// No span is empty, and neighbours differ in their marks.
  std::vector<Span> render(const Json& data, const Json& settings) const;

  const std::string& file_name() const;

 private:
  struct Parsed;
  explicit Template(std::shared_ptr<const Parsed> parsed) : parsed_(std::move(parsed)) {}

  std::shared_ptr<const Parsed> parsed_;
};

/// The whole prompt.
std::string text_of(const std::vector<Span>& spans);

}  // namespace dojo::chat
