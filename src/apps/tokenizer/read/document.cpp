#include "apps/tokenizer/read/document.h"

#include <algorithm>
#include <string>
#include <utility>

#include "apps/tokenizer/bpe.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::tokenizer {
namespace {

constexpr std::size_t kLargestFile = std::size_t{256} << 20;
constexpr std::size_t kDeepestSetting = 16;
constexpr std::size_t kMostMembers = 1000;

class DocumentBuilder final : public nlohmann::json_sax<Json> {
 public:
  DocumentBuilder(std::string_view text, Document& document) : text_(text), document_(document) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_float(double value, const std::string&) override { return add(value); }
  bool binary(Json::binary_t&) override { return false; }

  bool number_unsigned(std::uint64_t value) override {
    if (place_ != Place::kVocabulary || value >= kMostTokens) return add(value);
    if (key_.size() > kLongestToken) fail("model.vocab has a token over {} bytes", kLongestToken);
    document_.spellings.push_back(key_);
    document_.ids.push_back(static_cast<Token>(value));
    return true;
  }

  bool string(std::string& value) override {
    if (place_ == Place::kPair) {
      document_.merge_halves.push_back(value);
    } else if (place_ == Place::kMerges) {
      add_spaced_merge(value);
    } else {
      add(value);
    }
    return true;
  }

  bool key(std::string& name) override {
    key_ = name;
    return true;
  }

  bool start_object(std::size_t) override {
    const bool is_vocabulary = is_in_model("vocab");
    open(Json::object());
    if (is_vocabulary) place_ = Place::kVocabulary;
    return true;
  }

  bool start_array(std::size_t) override {
    if (place_ == Place::kMerges) {
      place_ = Place::kPair;
      return true;
    }
    const bool is_merges = is_in_model("merges");
    open(Json::array());
    if (is_merges) place_ = Place::kMerges;
    return true;
  }

  bool end_object() override { return close(); }

  bool end_array() override {
    if (place_ != Place::kPair) return close();
    place_ = Place::kMerges;
    end_merge();
    return true;
  }

  bool parse_error(std::size_t position, const std::string&, const Json::exception&) override {
    const std::string_view before = text_.substr(0, position - 1);
    fail("it is not JSON, or is cut short: see line {}, column {}",
         std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'));
  }

 private:
  enum class Place { kSettings, kVocabulary, kMerges, kPair };

  bool is_in_model(std::string_view name) const {
    return open_.size() == 2 && open_.back() == model_ && model_->is_object() && key_ == name;
  }

  [[noreturn]] void refuse_merge() const {
    fail("model.merges[{}] must be two tokens", merge_count_);
  }

  void add_spaced_merge(std::string_view merge) {
    if (merge.starts_with("#version")) return;
    if (std::ranges::count(merge, ' ') != 1) refuse_merge();
    const std::size_t space = merge.find(' ');
    document_.merge_halves.push_back(merge.substr(0, space));
    document_.merge_halves.push_back(merge.substr(space + 1));
    end_merge();
  }

  void end_merge() {
    if (document_.merge_halves.size() != 2 * (merge_count_ + 1)) refuse_merge();
    if (++merge_count_ > kMostMerges) fail("model.merges has over {} entries", kMostMerges);
  }

  /// Where the next value goes.
  Json& next_value() {
    if (place_ == Place::kVocabulary) {
      fail("the id of {} in model.vocab must be a whole number below {}", in_quotes(key_),
           kMostTokens);
    }
    if (place_ != Place::kSettings) refuse_merge();
    if (open_.empty()) return document_.settings;
    Json& parent = *open_.back();
    if (parent.is_array()) return parent.emplace_back();
    if (parent.size() == kMostMembers) fail("an object has over {} members", kMostMembers);
    if (parent.contains(key_)) fail("an object has {} twice", in_quotes(key_));
    return parent[key_];
  }

  bool add(Json value) {
    next_value() = std::move(value);
    return true;
  }

  void open(Json container) {
    if (open_.size() == kDeepestSetting) fail("it is nested too deeply to be a tokenizer");
    Json& value = next_value() = std::move(container);
    if (open_.size() == 1) model_ = key_ == "model" ? &value : nullptr;
    open_.push_back(&value);
  }

  bool close() {
    place_ = Place::kSettings;
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  Document& document_;
  Place place_ = Place::kSettings;
  std::vector<Json*> open_;
  const Json* model_ = nullptr;
  std::string key_;
  std::size_t merge_count_ = 0;
};

}  // namespace

Document parse_document(std::string_view text) {
  if (text.size() > kLargestFile) fail("it is larger than {} MiB", kLargestFile >> 20);
  if (text.starts_with("version https://git-lfs")) {
    fail("it is a Git LFS pointer; run `git lfs pull` to get the file itself");
  }
  Document document;
  DocumentBuilder builder(text, document);
  Json::sax_parse(text, &builder);
  return document;
}

}  // namespace dojo::tokenizer
