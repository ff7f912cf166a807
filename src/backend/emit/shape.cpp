#include "backend/emit/shape.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace dojo::emit {
namespace {

using Kind = Element::Kind;

constexpr std::array<Element, 15> kElements{{
    {"bool", "bool", Kind::Bool, 1},
    {"i4bit", "int8_t", Kind::Signed, 1},
    {"u4bit", "uint8_t", Kind::Unsigned, 1},
    {"i8", "int8_t", Kind::Signed, 1},
    {"u8", "uint8_t", Kind::Unsigned, 1},
    {"i16", "int16_t", Kind::Signed, 2},
    {"u16", "uint16_t", Kind::Unsigned, 2},
    {"i32", "int32_t", Kind::Signed, 4},
    {"u32", "uint32_t", Kind::Unsigned, 4},
    {"i64", "int64_t", Kind::Signed, 8},
    {"u64", "uint64_t", Kind::Unsigned, 8},
    {"f16", "uint16_t", Kind::Float, 2},
    {"bf16", "uint16_t", Kind::Float, 2},
    {"f32", "float", Kind::Float, 4},
    {"f64", "double", Kind::Float, 8},
}};

const Element* element_named(std::string_view name) {
  for (const Element& element : kElements) {
    if (element.name == name) return &element;
  }
  return nullptr;
}

std::string lanes_suffix(int lanes) { return lanes == 1 ? "" : "x" + std::to_string(lanes); }

}  // namespace

const Element& element_of(Type type) {
  // Users' own names may be `i4` and `u4`.
  return *element_named(std::string(type_name(type)) + (is_nibble(type) ? "bit" : ""));
}

std::optional<Shape> Shape::named(std::string_view name) {
  const std::size_t times = name.find('x');
  const Element* element = element_named(name.substr(0, times));
  if (element == nullptr) return std::nullopt;
  if (times == std::string_view::npos) return Shape(*element, 1);
  const std::string digits(name.substr(times + 1));
  const char* end = digits.data() + digits.size();
  int lanes = 0;
  if (std::from_chars(digits.data(), end, lanes).ptr != end || lanes < 2) return std::nullopt;
  return Shape(*element, lanes);
}

std::string Shape::name() const { return std::string(element_->name) + lanes_suffix(lanes_); }

int Shape::value_bytes() const { return std::max(element_->bytes, 4); }

bool Shape::is_wide(const Target& target) const {
  return lanes_ * value_bytes() > target.vector_bytes;
}

bool Shape::is_coded() const {
  return element_->kind == Kind::Bool || (element_->kind == Kind::Float && element_->bytes == 2);
}

bool Shape::is(std::string_view condition, const Target& target) const {
  const Kind kind = element_->kind;
  if (element_named(condition) != nullptr) return condition == element_->name;
  if (condition == "float") return kind == Kind::Float;
  if (condition == "integer") return kind == Kind::Signed || kind == Kind::Unsigned;
  if (condition == "signed") return kind == Kind::Signed;
  if (condition == "unsigned") return kind == Kind::Unsigned;
  if (condition == "narrow") return element_->bytes < 4;
  if (condition == "coded") return is_coded();
  if (condition.starts_with("bytes")) return condition.substr(5) == std::to_string(element_->bytes);
  if (condition.starts_with("lanes")) return condition.substr(5) == std::to_string(lanes_);
  if (condition == "scalar") return lanes_ == 1;
  if (condition == "vector") return lanes_ > 1;
  if (condition == "full") return lanes_ * value_bytes() == target.vector_bytes;
  if (condition == "wide") return is_wide(target);
  internal_error(fmt::format("a C template has the unknown condition '{}'", condition));
}

std::optional<std::string> Shape::variable(std::string_view name, const Target& target) const {
  if (name == "N") return std::to_string(lanes_);
  if (name == "n") return std::to_string(lanes_ / 2);
  if (name == "x") return lanes_suffix(lanes_);
  if (name == "bytes") return std::to_string(lanes_ * element_->bytes);
  if (name == "arrangement") return fmt::format("{}{}", lanes_, value_bytes() == 8 ? 'd' : 's');
  if (auto shape = related_shape(name)) return shape;
  if (auto fact = element_fact(name)) return fact;
  return x86_spelling(name, target);
}

std::optional<std::string> Shape::related_shape(std::string_view name) const {
  const std::string lanes = lanes_suffix(lanes_);
  if (name == "T") return this->name();
  if (name == "E") return std::string(element_->name);
  if (name == "H") return Shape(*element_, lanes_ / 2).name();
  if (name == "M") return "bool" + lanes;
  if (name == "I") return fmt::format("i{}{}", 8 * element_->bytes, lanes);
  if (name == "U") return fmt::format("u{}{}", 8 * element_->bytes, lanes);
  if (name == "J") return fmt::format("i{}{}", 8 * value_bytes(), lanes);
  if (name != "C") return std::nullopt;
  if (element_->bytes >= 4 || element_->kind == Kind::Bool) return this->name();
  return (element_->kind == Kind::Float ? "f32" : "i32") + lanes;
}

std::optional<std::string> Shape::element_fact(std::string_view name) const {
  const int bits = element_->name.ends_with("4bit") ? 4 : 8 * element_->bytes;
  const bool is_signed = element_->kind == Kind::Signed;
  if (name == "w") return std::to_string(bits);
  if (name == "ctype") return std::string(element_->c_type);
  if (name == "lowest" && bits == 4) return is_signed ? "(-8)" : "0";
  if (name == "highest" && bits == 4) return is_signed ? "7" : "15";
  if (name == "lowest") return is_signed ? fmt::format("INT{}_MIN", bits) : "0";
  if (name == "highest") return fmt::format("{}INT{}_MAX", is_signed ? "" : "U", bits);
  if (name == "f") return bits == 64 ? "" : "f";
  if (name == "mantissa") return bits == 64 ? "52" : "23";
  if (name == "bias") return bits == 64 ? "1023" : "127";
  return std::nullopt;
}

std::optional<std::string> Shape::x86_spelling(std::string_view name, const Target& target) const {
  const Kind kind = element_->kind;
  const int register_bytes = kind == Kind::Bool ? target.vector_bytes : lanes_ * value_bytes();
  const bool is_double = element_->bytes == 8;
  if (name == "VL") return std::to_string(8 * register_bytes);
  if (name == "words") return std::to_string(register_bytes / 4);
  if (name == "suffix") return register_bytes > 16 ? std::to_string(8 * register_bytes) : "";
  if (name == "mode")
    return fmt::format("{}{}", is_double ? 'd' : 's', kind == Kind::Float ? 'f' : 'i');
  if (name == "s") return kind == Kind::Signed ? "s" : "u";
  if (name == "zx") return kind == Kind::Signed ? "sx" : "zx";
  if (name != "p") return std::nullopt;
  if (kind == Kind::Float) return is_double ? "pd" : "ps";
  constexpr std::string_view kLetters = "bwdq";
  return std::string(1, kLetters[std::countr_zero(static_cast<unsigned>(element_->bytes))]);
}

}  // namespace dojo::emit
