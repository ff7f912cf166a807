// A GGUF file's keys and values, which are decoded only when asked for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/checkpoint/gguf/cursor.h"

namespace dojo::checkpoint::gguf {

/// Numbered as in the file.
enum class ValueType : std::uint8_t {
  U8,
  I8,
  U16,
  I16,
  U32,
  I32,
  F32,
  Bool,
  String,
  List,
  U64,
  I64,
  F64
};

/// Each reader gives nothing for an absent key, and fails on a value of another kind.
class Metadata {
 public:
  /// Reads one key and its value, which stays where it is.
  void read_entry(Cursor& cursor);

  bool has(const std::string& key) const { return values_.contains(key); }
  std::vector<std::string> keys_starting(std::string_view prefix) const;

  /// From 0 to 2^31 - 1.
  std::optional<std::int64_t> count(const std::string& key) const;
  /// An f32 comes as the shortest decimal that rounds to it, so 1e-5 is 1e-5.
  std::optional<double> number(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  /// Texts are valid UTF-8.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<std::vector<std::string_view>> texts(const std::string& key) const;
  std::optional<std::vector<double>> numbers(const std::string& key) const;

 private:
  struct Value {
    /// Of a list, its elements'.
    ValueType type = ValueType::U8;
    bool is_list = false;
    std::uint64_t count = 1;
    std::string_view bytes;
  };

  static Value read_value(Cursor& cursor);
  const Value* find(const std::string& key, bool is_list, bool is_text) const;

  std::map<std::string, Value> values_;
};

/// Fails if the key was absent.
template <class Value>
Value required(std::optional<Value> value, const std::string& key) {
  if (!value) fail("{} is missing", key);
  return std::move(*value);
}

}  // namespace dojo::checkpoint::gguf
