#include "apps/scaling/read/json_tree.h"

#include <algorithm>
#include <sstream>

#include "apps/scaling/unicode.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

/// Blanks the comments, and each comma that no value follows or that lies between two documents.
void blank_extras(std::string& text) {
  std::size_t comma = std::string::npos;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_block = text.compare(at, 2, "/*") == 0;
    if (is_block || text.compare(at, 2, "//") == 0 || text[at] == '#') {
      const std::size_t close = std::min(text.find(is_block ? "*/" : "\n", at + 1), text.size());
      for (const std::size_t end = std::min(close + (is_block ? 2 : 1), text.size()); at < end;
           ++at) {
        if (text[at] != '\n') text[at] = ' ';
      }
      --at;
    }
    const char character = text[at];
    if (std::isspace(static_cast<unsigned char>(character)) != 0) continue;
    const bool closes = character == ']' || character == '}';
    if (closes && comma != std::string::npos) text[comma] = ' ';
    depth += character == '[' || character == '{' ? 1 : closes ? -1 : 0;
    comma = character == ',' ? at : std::string::npos;
    if (character == ',' && depth == 0) text[at] = ' ';
    if (character != '"') continue;
    for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
      if (text[at] == '\\') ++at;
    }
  }
}

/// Follows the library's parser through a stream, whose position gives the lines.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(const std::string& text, const Experiment& file)
      : text_(text), stream_(text), file_(file) {}

  std::vector<JsonNode> run() {
    while (!(stream_ >> std::ws).eof()) {
      Json::sax_parse(stream_, this, Json::input_format_t::json, /*strict=*/false);
    }
    return std::move(open_.front().children);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override {
    return add({.kind = JsonNode::Kind::Text, .text = value ? "true" : "false"});
  }
  bool number_integer(number_integer_t value) override {
    return number_float(static_cast<double>(value), "");
  }
  bool number_unsigned(number_unsigned_t value) override {
    return number_float(static_cast<double>(value), "");
  }
  bool number_float(double value, const std::string& /*text*/) override {
    return add({.kind = JsonNode::Kind::Number, .number = value});
  }
  bool string(std::string& value) override {
    return add({.kind = JsonNode::Kind::Text, .text = composed(value)});
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(JsonNode::Kind::Object); }
  bool start_array(std::size_t /*size*/) override { return open(JsonNode::Kind::List); }
  bool end_object() override { return end_array(); }

  bool end_array() override {
    JsonNode closed = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(closed));
    return true;
  }

  bool key(std::string& name) override {
    key_ = composed(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string cause = error.what();
    const std::size_t dash = cause.find(" - ");
    file_.fail_at_line(
        line(),
        "this is not JSON: " +
            printable(cause.substr(dash == std::string::npos ? cause.find(' ') + 1 : dash + 3)));
  }

 private:
  /// Of the last character that was read and is not a space.
  int line() {
    const auto read =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    const std::size_t last = text_.find_last_not_of(" \t\n", read - 1);
    for (; last != std::string::npos && counted_ < last; ++counted_) {
      line_ += text_[counted_] == '\n' ? 1 : 0;
    }
    return line_;
  }

  bool add(JsonNode node) {
    node.line = line();
    node.key = std::exchange(key_, "");
    open_.back().children.push_back(std::move(node));
    return true;
  }

  bool open(JsonNode::Kind kind) {
    constexpr std::size_t kDeepest = 32;
    if (open_.size() > kDeepest) file_.fail_at_line(line(), "its values nest too deeply");
    open_.push_back({kind, line(), std::exchange(key_, "")});
    return true;
  }

  const std::string& text_;
  std::istringstream stream_;
  const Experiment& file_;
  std::vector<JsonNode> open_{1};
  std::string key_;
  std::size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

std::vector<JsonNode> json_values_in(std::string text, const Experiment& file) {
  blank_extras(text);
  return TreeBuilder(text, file).run();
}

}  // namespace dojo::scaling
