#include "frontend/notation/size_functions.h"

namespace dojo::notation {
namespace {

/// No factor is sought beyond this, which is the root of more than any array holds.
constexpr std::int64_t kLargestDivisor = 1 << 20;

std::int64_t largest_factor(std::int64_t number) {
  for (std::int64_t divisor = 2; divisor * divisor <= number && divisor <= kLargestDivisor;) {
    if (number % divisor == 0) {
      number /= divisor;
    } else {
      ++divisor;
    }
  }
  return number;
}

std::int64_t middle_factor(std::int64_t number) {
  std::int64_t best = 1;
  for (std::int64_t divisor = 2; divisor * divisor <= number && divisor <= kLargestDivisor;
       ++divisor) {
    if (number % divisor == 0) best = divisor;
  }
  return best;
}

}  // namespace

bool is_size_function(const std::string& name) {
  return name == "is_fixed" || name == "largest_factor" || name == "middle_factor";
}

Expr apply_size_function(const std::string& name, const Index& size) {
  const std::optional<std::int64_t> number = size.as_constant();
  if (name == "is_fixed") return integer_constant(number ? 1 : 0, Type::Bool);
  if (!number) internal_error(name + " takes a fixed size");
  return index_value(name == "largest_factor" ? largest_factor(*number) : middle_factor(*number));
}

}  // namespace dojo::notation
