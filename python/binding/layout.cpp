#include "binding/layout.h"

#include <algorithm>

namespace dojo::python {
namespace {

struct Span {
  std::intptr_t begin = 0;
  std::intptr_t end = 0;
};

Span span_of(const Operand& operand) {
  if (std::ranges::count(operand.shape, 0) > 0) return {};
  const auto first = reinterpret_cast<std::intptr_t>(operand.data);
  std::int64_t dense_stride = byte_size(*operand.type);
  Span span{first, first + dense_stride};
  for (std::size_t axis = operand.shape.size(); axis-- > 0;) {
    const std::int64_t stride = operand.strides.empty() ? dense_stride : operand.strides[axis];
    (stride < 0 ? span.begin : span.end) += stride * (operand.shape[axis] - 1);
    dense_stride *= operand.shape[axis];
  }
  return span;
}

}  // namespace

bool is_usable_in_place(const Operand& operand) {
  const auto address = reinterpret_cast<std::intptr_t>(operand.data);
  return operand.strides.empty() && address % byte_size(part_type(*operand.type)) == 0;
}

bool may_overlap(const Operand& a, const Operand& b) {
  const Span one = span_of(a);
  const Span other = span_of(b);
  return std::max(one.begin, other.begin) < std::min(one.end, other.end);
}

bool repeats_elements(const Operand& operand) {
  for (std::size_t axis = 0; axis < operand.strides.size(); ++axis) {
    if (operand.strides[axis] == 0 && operand.shape[axis] > 1) return true;
  }
  return false;
}

}  // namespace dojo::python
