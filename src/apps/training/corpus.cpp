#include "apps/training/corpus.h"

#include <algorithm>
#include <sstream>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::training {
namespace {

/// Each reply is found by rendering what comes before it.
constexpr std::size_t kMostMessages = 1000;

std::string lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char each) { return std::tolower(each); });
  return text;
}

/// With no byte order mark, and with the line ends of Unix.
std::string read_plain_text(const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    fail("{} is in UTF-16; save it as UTF-8", file.string());
  if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos)
    fail("{} is not text, as the byte at offset {} is 0", file.string(), zero);
  std::string text;
  text.reserve(bytes.size());
  for (std::size_t at = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < bytes.size(); ++at) {
    if (bytes[at] != '\r') text += bytes[at];
    if (bytes[at] == '\r' && bytes.c_str()[at + 1] != '\n') text += '\n';
  }
  return text;
}

bool holds_records(const std::filesystem::path& file, const std::string& text) {
  const std::string extension = lowered(file.extension());
  if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") return true;
  const std::size_t start = std::min(text.find_first_not_of(" \t\n"), text.size());
  const std::string first_line = text.substr(start, text.find('\n', start) - start);
  return first_line.starts_with('{') && Json::accept(first_line);
}

std::int64_t common_start(const std::vector<Token>& one, const std::vector<Token>& other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

class RecordReader {
 public:
  explicit RecordReader(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  void add(const Json& record) {
    Json fields = Json::object();
    for (const auto& [name, value] : record.items()) {
      if (!value.is_null()) fields[lowered(name)] = value;
    }
    const JsonField field(fields, "");
    if (field.has("messages")) {
      add_conversation(fields.at("messages"));
    } else if (field.has("prompt") && (field.has("completion") || field.has("text"))) {
      add_document(field["prompt"].text(),
                   field[field.has("completion") ? "completion" : "text"].text());
    } else if (field.has("text")) {
      add_document("", field["text"].text());
    } else {
      fail(R"(expected an object with "text", with "messages", or with "prompt" and "completion")");
    }
  }

  Corpus take() { return std::move(corpus_); }

 private:
  /// Returns the new tokens' flags, which are 0.
  std::span<std::uint8_t> append(const std::vector<Token>& tokens) {
    corpus_.tokens.insert(corpus_.tokens.end(), tokens.begin(), tokens.end());
    corpus_.is_learnt.resize(corpus_.tokens.size());
    return std::span(corpus_.is_learnt).last(tokens.size());
  }

  void add_document(const std::string& prompt, const std::string& text) {
    if (text.empty()) return;
    const std::vector<Token> tokens = vocabulary_.of_document(prompt + text);
    const std::int64_t first =
        prompt.empty() ? 0 : common_start(tokens, vocabulary_.of_document(prompt));
    std::ranges::fill(append(tokens).subspan(first), 1);
    if (!vocabulary_.ends_text(tokens.back()))
      std::ranges::fill(append(vocabulary_.separator()), 1);
  }

  void add_conversation(const Json& messages) {
    if (messages.size() > kMostMessages) fail("it has over {} messages", kMostMessages);
    const std::vector<Token> tokens = vocabulary_.of_messages(messages, /*asks_for_reply=*/false);
    const std::span<std::uint8_t> is_learnt = append(tokens);
    Json before = Json::array();
    for (const Json& message : messages) {
      const bool is_reply = message.at("role") == "assistant" && !before.empty();
      const std::int64_t first =
          is_reply ? common_start(tokens, vocabulary_.of_messages(before, true)) : 0;
      before.push_back(message);
      if (is_reply)
        std::fill(is_learnt.begin() + first,
                  is_learnt.begin() + end_of_reply(tokens, first, before), 1);
    }
    if (std::ranges::count(is_learnt, 1) == 0)
      fail(R"(it has no reply, with the role "assistant", to learn from)");
  }

  /// A template may write the last reply otherwise than an earlier one. An end token then tells.
  std::int64_t end_of_reply(const std::vector<Token>& tokens, std::int64_t first,
                            const Json& messages) const {
    const std::vector<Token> so_far = vocabulary_.of_messages(messages, /*asks_for_reply=*/false);
    const std::int64_t common = common_start(tokens, so_far);
    if (common == std::ssize(so_far)) return std::max(common, first);
    const auto end = std::find_if(tokens.begin() + first, tokens.end(),
                                  [&](Token token) { return vocabulary_.ends_text(token); });
    return end == tokens.end() ? std::max(common, first) : end - tokens.begin() + 1;
  }

  const Vocabulary& vocabulary_;
  Corpus corpus_;
};

template <class Work>
void at_place(const std::string& place, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    fail("{}: error: {}", place, error.what());
  }
}

Corpus read_records(const std::string& file, const std::string& text,
                    const Vocabulary& vocabulary) {
  RecordReader reader(vocabulary);
  std::size_t number = 0;
  if (text[text.find_first_not_of(" \t\n")] == '[') {
    Json list;
    at_place(file, [&] { list = parse_json(text, "a list of objects"); });
    for (const Json& record : list) {
      at_place(fmt::format("{}, element {}", file, ++number), [&] { reader.add(record); });
    }
  } else {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      ++number;
      if (line.find_first_not_of(" \t") == std::string::npos) continue;
      at_place(fmt::format("{}:{}", file, number),
               [&] { reader.add(parse_json(line, "an object on one line")); });
    }
  }
  Corpus corpus = reader.take();
  if (corpus.size() == 0) fail("{} has nothing to learn: each text or completion is empty", file);
  return corpus;
}

template <class Element>
std::string hash_of(const std::vector<Element>& elements) {
  return content_hash(
      {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element)});
}

}  // namespace

std::string Corpus::hash() const { return content_hash(hash_of(tokens) + hash_of(is_learnt)); }

Corpus Corpus::split_off(std::int64_t count) {
  Corpus end{{tokens.end() - count, tokens.end()}, {is_learnt.end() - count, is_learnt.end()}};
  tokens.resize(size() - count);
  is_learnt.resize(size());
  return end;
}

Corpus read_corpus(const std::filesystem::path& file, const Vocabulary& vocabulary) {
  const std::string text = read_plain_text(file);
  if (text.find_first_not_of(" \t\n") == std::string::npos) fail("{} is empty", file.string());
  if (holds_records(file, text)) return read_records(file, text, vocabulary);
  Corpus corpus;
  at_place(file, [&] { corpus.tokens = vocabulary.of_text(text); });
  corpus.is_learnt.assign(corpus.size(), 1);
  return corpus;
}

}  // namespace dojo::training
