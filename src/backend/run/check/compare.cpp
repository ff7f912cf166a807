#include "backend/run/check/compare.h"

#include <algorithm>
#include <cmath>

#include "core/interpreter/memory.h"
#include "support/error.h"

namespace dojo::check {
namespace {

using reference::Estimate;

bool agrees(const Array& array, std::int64_t position, const Estimate& expected) {
  if (is_float(array.type())) {
    const double actual = array.real(position);
    return actual == expected.real || std::abs(actual - expected.real) <= expected.error;
  }
  const std::int64_t actual = array.integer(position);
  const auto low = static_cast<std::uint64_t>(std::min(actual, expected.integer));
  const auto high = static_cast<std::uint64_t>(std::max(actual, expected.integer));
  return static_cast<double>(high - low) <= expected.error;
}

std::string number_text(const Estimate& value, Type type) {
  if (!is_float(type)) return fmt::format("{}", value.integer);
  return fmt::format("{:.{}g}", value.real, type == Type::F64 ? 17 : 9);
}

}  // namespace

std::string element_at(const std::string& name, const Array& array, std::int64_t position) {
  return element_name(name, subscripts_of(position, array.shape()));
}

std::string difference_text(const std::string& name, const Array& array, std::int64_t position,
                            const Estimate& expected) {
  const Estimate actual{array.real(position), array.integer(position)};
  return fmt::format("{} is {} but should be {} (tolerance {:.2g})",
                     element_at(name, array, position), number_text(actual, array.type()),
                     number_text(expected, array.type()), expected.error);
}

std::optional<std::string> mismatch(const std::string& name, const Array& array,
                                    std::int64_t position, const Estimate& expected) {
  if (agrees(array, position, expected)) return std::nullopt;
  return difference_text(name, array, position, expected);
}

}  // namespace dojo::check
