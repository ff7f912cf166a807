#include "apps/checkpoint/gguf/metadata.h"

#include <array>
#include <charconv>
#include <cmath>

#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint::gguf {
namespace {

constexpr std::uint64_t kLongestList = 1 << 22;
/// By ValueType.
constexpr std::array<std::size_t, 13> kWidths = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

ValueType read_value_type(Cursor& cursor) {
  const auto number = cursor.number<std::uint32_t>();
  if (number >= kWidths.size()) fail("{} is no type of value", number);
  return static_cast<ValueType>(number);
}

double read_number(Cursor& cursor, ValueType type) {
  switch (type) {
    case ValueType::Bool:
    case ValueType::U8: return cursor.number<std::uint8_t>();
    case ValueType::I8: return cursor.number<std::int8_t>();
    case ValueType::U16: return cursor.number<std::uint16_t>();
    case ValueType::I16: return cursor.number<std::int16_t>();
    case ValueType::U32: return cursor.number<std::uint32_t>();
    case ValueType::I32: return cursor.number<std::int32_t>();
    case ValueType::U64: return static_cast<double>(cursor.number<std::uint64_t>());
    case ValueType::I64: return static_cast<double>(cursor.number<std::int64_t>());
    case ValueType::F32: return cursor.number<float>();
    case ValueType::F64: return cursor.number<double>();
    case ValueType::String:
    case ValueType::List: break;
  }
  internal_error("a GGUF value is not a number");
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    if (!character) return false;
    text.remove_prefix(character->bytes);
  }
  return true;
}

}  // namespace

Metadata::Value Metadata::read_value(Cursor& cursor) {
  Value value{.type = read_value_type(cursor)};
  if (value.type == ValueType::List) {
    value.is_list = true;
    value.type = read_value_type(cursor);
    value.count = cursor.number<std::uint64_t>();
    if (value.type == ValueType::List) fail("lists of lists are not supported");
    if (value.count > kLongestList) fail("the list has over {} elements", kLongestList);
  }
  const std::string_view start = cursor.rest();
  if (value.type == ValueType::String) {
    for (std::uint64_t each = 0; each < value.count; ++each) {
      cursor.string();
    }
  } else {
    cursor.take(value.count, kWidths.at(static_cast<std::size_t>(value.type)));
  }
  value.bytes = start.substr(0, start.size() - cursor.rest().size());
  return value;
}

void Metadata::read_entry(Cursor& cursor) {
  const std::string key(cursor.string());
  const Value value = within("the key " + in_quotes(key), [&] { return read_value(cursor); });
  if (!values_.emplace(key, value).second) fail("the key {} is there twice", in_quotes(key));
}

std::vector<std::string> Metadata::keys_starting(std::string_view prefix) const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(prefix)) keys.push_back(key);
  }
  return keys;
}

const Metadata::Value* Metadata::find(const std::string& key, bool is_list, bool is_text) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return nullptr;
  const Value& value = found->second;
  if (value.is_list != is_list || (value.type == ValueType::String) != is_text) {
    const char* const kind = is_text ? "string" : "number";
    if (is_list) fail("{} must be a list of {}s", key, kind);
    fail("{} must be one {}", key, kind);
  }
  return &value;
}

std::optional<double> Metadata::number(const std::string& key) const {
  const Value* const value = find(key, /*is_list=*/false, /*is_text=*/false);
  if (value == nullptr) return std::nullopt;
  Cursor cursor(value->bytes);
  double result = read_number(cursor, value->type);
  if (!std::isfinite(result)) fail("{} must be finite", key);
  if (value->type == ValueType::F32) {
    const std::string shortest = fmt::format("{}", static_cast<float>(result));
    std::from_chars(shortest.data(), shortest.data() + shortest.size(), result);
  }
  return result;
}

std::optional<std::int64_t> Metadata::count(const std::string& key) const {
  const std::optional<double> value = number(key);
  if (!value) return std::nullopt;
  if (*value < 0 || *value > INT32_MAX || *value != std::floor(*value)) {
    fail("{} must be a whole number from 0 to {}", key, INT32_MAX);
  }
  return static_cast<std::int64_t>(*value);
}

std::optional<bool> Metadata::flag(const std::string& key) const {
  const std::optional<double> value = number(key);
  if (!value) return std::nullopt;
  return *value != 0;
}

std::optional<std::string> Metadata::text(const std::string& key) const {
  const Value* const value = find(key, /*is_list=*/false, /*is_text=*/true);
  if (value == nullptr) return std::nullopt;
  const std::string_view result = Cursor(value->bytes).string();
  if (!is_utf8(result)) fail("{} is not valid UTF-8", key);
  return std::string(result);
}

std::optional<std::vector<std::string_view>> Metadata::texts(const std::string& key) const {
  const Value* const value = find(key, /*is_list=*/true, /*is_text=*/true);
  if (value == nullptr) return std::nullopt;
  Cursor cursor(value->bytes);
  std::vector<std::string_view> all(value->count);
  for (std::size_t at = 0; at < all.size(); ++at) {
    all[at] = cursor.string();
    if (!is_utf8(all[at])) fail("{}[{}] is not valid UTF-8", key, at);
  }
  return all;
}

std::optional<std::vector<double>> Metadata::numbers(const std::string& key) const {
  const Value* const value = find(key, /*is_list=*/true, /*is_text=*/false);
  if (value == nullptr) return std::nullopt;
  Cursor cursor(value->bytes);
  std::vector<double> all(value->count);
  for (std::size_t at = 0; at < all.size(); ++at) {
    all[at] = read_number(cursor, value->type);
    if (std::isnan(all[at])) fail("{}[{}] is not a number", key, at);
  }
  return all;
}

}  // namespace dojo::checkpoint::gguf
