#include "backend/emit/errors.h"

#include <algorithm>
#include <cctype>

#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

std::string in_capitals(std::string text) {
  for (char& character : text) {
    character =
        is_identifier_character(character) ? static_cast<char>(std::toupper(character)) : '_';
  }
  return text;
}

}  // namespace

ErrorCodes::ErrorCodes(const std::string& library, Identifiers& identifiers)
    : prefix_(in_capitals(library) + "_"), identifiers_(identifiers) {
  // Every library gives these the same values.
  ok();
  too_large();
  out_of_memory();
  no_workspace();
}

std::string ErrorCodes::code(const std::string& hint, const std::string& message) {
  const auto known = std::ranges::find(codes_, message, &Code::message);
  if (known != codes_.end()) return known->constant;
  std::string stem = prefix_ + in_capitals(hint);
  if (is_system_macro(stem)) stem += '_';
  std::string constant = stem;
  for (int number = 2; !identifiers_.reserve(constant); ++number) {
    constant = fmt::format("{}_{}", stem, number);
  }
  codes_.push_back({constant, message});
  return constant;
}

std::ptrdiff_t ErrorCodes::value_of(const std::string& constant) const {
  return std::ranges::find(codes_, constant, &Code::constant) - codes_.begin();
}

std::string ErrorCodes::bad_subscript(const std::string& array) {
  return code("ERROR_SUBSCRIPT_" + array, fmt::format("a subscript of {} is out of bounds", array));
}

}  // namespace dojo::emit
