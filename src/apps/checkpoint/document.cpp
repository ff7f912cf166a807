#include "apps/checkpoint/document.h"

#include <algorithm>
#include <deque>

#include "apps/checkpoint/input.h"

namespace dojo::checkpoint {
namespace {

constexpr std::size_t kDeepestNesting = 16;

/// Keeps an index of each open object's keys, where Json would search them one by one.
class DocumentBuilder final : public nlohmann::json_sax<Json> {
 public:
  DocumentBuilder(std::string_view text, Json& root) : text_(text), root_(root) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(std::int64_t value) override { return put(value); }
  bool number_unsigned(std::uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& /*text*/) override { return put(value); }
  bool string(std::string& value) override { return put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*count*/) override { return enter(Json::object()); }
  bool start_array(std::size_t /*count*/) override { return enter(Json::array()); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  /// As in Python, the last of two equal keys holds.
  bool key(std::string& name) override {
    Open& object = open_.back();
    auto& members =
        static_cast<Json::object_t::Container&>(object.value.get_ref<Json::object_t&>());
    const auto [place, is_new] = object.positions.try_emplace(name, members.size());
    if (is_new) members.emplace_back(name, nullptr);
    object.member = &members[place->second].second;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    const std::string_view before = text_.substr(0, position - 1);
    fail("it is not JSON in UTF-8, or is cut short: see line {}, column {}",
         std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'));
  }

 private:
  struct Open {
    Json value;
    std::map<std::string, std::size_t> positions;
    Json* member = nullptr;
  };

  bool put(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().value.is_array()) {
      open_.back().value.push_back(std::move(value));
    } else {
      *open_.back().member = std::move(value);
    }
    return true;
  }

  bool enter(Json empty) {
    if (open_.size() == kDeepestNesting) fail("it is nested over {} deep", kDeepestNesting);
    open_.emplace_back().value = std::move(empty);
    return true;
  }

  bool leave() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    return put(std::move(value));
  }

  std::string_view text_;
  Json& root_;
  std::deque<Open> open_;
};

}  // namespace

Json parse_object(std::string_view text) {
  if (text.size() > kLargestDocument) fail("it is over the limit of {} bytes", kLargestDocument);
  Json root;
  DocumentBuilder builder(text, root);
  Json::sax_parse(text, &builder);
  if (!root.is_object()) fail("it must be a JSON object");
  return root;
}

Json read_object(const std::filesystem::path& path, std::size_t limit) {
  const Array bytes = map_input(path, limit);
  return within(path, [&] { return parse_object(bytes.view()); });
}

std::optional<JsonField> given(const JsonField& object, const std::string& name) {
  if (!object.has(name) || object[name].is_null()) return std::nullopt;
  return object[name];
}

}  // namespace dojo::checkpoint
