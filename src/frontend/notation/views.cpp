#include "frontend/notation/views.h"

#include "core/ir/traverse.h"

namespace dojo::notation {

Access element_of(const View& view, const std::vector<Index>& subscripts, Location location,
                  Part part) {
  Access access{.buffer = view.buffer, .subscripts = view.leading, .location = location};
  access.subscripts.insert(access.subscripts.end(),
                           subscripts.begin() + (view.has_unit_axis ? 1 : 0), subscripts.end());
  if (!is_complex(view.type)) return access;
  if (view.imaginary.empty()) {
    access.subscripts.emplace_back(part == Part::Real ? 0 : 1);
  } else if (part == Part::Imaginary) {
    access.buffer = view.imaginary;
  }
  return access;
}

Number load_element(const View& view, const std::vector<Index>& subscripts, Location location) {
  const auto read_part = [&](Part part) {
    return Value{load(element_of(view, subscripts, location, part), part_type(view.type))};
  };
  if (!is_complex(view.type)) return {read_part(Part::Real)};
  return {read_part(Part::Real), read_part(Part::Imaginary)};
}

View at_first(View view, const Index& subscript) {
  if (!view.has_unit_axis) view.leading.push_back(subscript);
  view.has_unit_axis = false;
  view.shape.erase(view.shape.begin());
  return view;
}

bool reads_part(const Expr& value, const View& view, Part part) {
  const bool is_interleaved = view.imaginary.empty();
  const std::string& buffer = is_interleaved || part == Part::Real ? view.buffer : view.imaginary;
  const Index other = part == Part::Real ? 1 : 0;
  return any_expr(value, [&](const Expr& each) {
    const auto* read = each.as<Load>();
    return read != nullptr && read->access.buffer == buffer &&
           (!is_interleaved || read->access.subscripts.back() != other);
  });
}

}  // namespace dojo::notation
