#include "core/graph/views.h"

#include <algorithm>

namespace dojo::graph {
namespace {

struct Divided {
  Index whole;
  Index rest;
};

/// `index == whole * extent + rest`, with `rest` proved to lie within the extent.
std::optional<Divided> divide_within(const Index& index, const Index& extent, const Facts& facts) {
  if (extent == 0) return std::nullopt;
  const Index leading = extent.terms().empty() ? extent : Index(extent.terms().front());
  Index whole;
  if (const auto fixed = extent.as_constant()) whole = floor_div(index.constant_term(), *fixed);
  for (const Term& term : index.terms()) {
    whole = whole + divide_exactly(Index(term), leading).value_or(0);
  }
  const Index rest = index - (whole * extent);
  if (!facts.proves_nonnegative(rest) || !facts.proves_at_most(rest + 1, extent)) {
    return std::nullopt;
  }
  return Divided{whole, rest};
}

void add_dimension(const Index& extent, const Index& subscript, const Facts& facts, Viewed& view) {
  if (extent == 1 && subscript == 0) return;
  Names indices = variables_of(subscript);
  std::erase_if(indices,
                [&](const std::string& name) { return !facts.range_names().contains(name); });
  if (indices.size() > 1 && !reads_data(subscript)) {
    for (const std::string& name : indices) {
      const Index stride = stride_of(subscript, name).value_or(1);
      if (stride == extent || stride.as_constant().value_or(2) < 2) continue;
      const auto outer = divide_exactly(extent, stride);
      const auto divided = outer ? divide_within(subscript, stride, facts) : std::nullopt;
      if (!divided) continue;
      add_dimension(*outer, divided->whole, facts, view);
      add_dimension(stride, divided->rest, facts, view);
      return;
    }
  }
  view.shape.push_back(extent);
  view.subscripts.push_back(subscript);
}

}  // namespace

std::optional<Indices> reshaped_subscripts(const Indices& subscripts, const Indices& from,
                                           const Indices& to, const Facts& facts) {
  if (std::ranges::any_of(subscripts, reads_data)) return std::nullopt;
  Indices found(to.size());
  const auto is_long = [](const Index& extent) { return extent != 1; };
  const auto outermost = std::ranges::find_if(to, is_long) - to.begin();
  Index offset = flat_offset(subscripts, from);
  for (auto dimension = std::ssize(to) - 1; dimension > outermost; --dimension) {
    const auto divided = divide_within(offset, to[dimension], facts);
    if (!divided) return std::nullopt;
    found[dimension] = divided->rest;
    offset = divided->whole;
  }
  if (outermost < std::ssize(to)) found[outermost] = offset;
  return found;
}

Viewed plainest_view(const Viewed& element, const Facts& facts) {
  Viewed view;
  for (std::size_t dimension = 0; dimension < element.shape.size(); ++dimension) {
    add_dimension(element.shape[dimension], element.subscripts[dimension], facts, view);
  }
  return view;
}

}  // namespace dojo::graph
