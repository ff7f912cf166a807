// Operators that cut and join tensors along an axis.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

/// A position that may count from the end. The result's shape has settled what lies past the end.
Index from_start(Call& call, const std::string& name, const Index& extent) {
  if (!call.has(name)) return 0;
  const Index position = call.size(name);
  const Facts& facts = call.graph.facts();
  if (facts.proves_nonnegative(position)) return position;
  if (facts.proves_at_most(position, -1)) return facts.simplify(max(position + extent, 0));
  return max(wrapped(index_value(position), extent), 0);
}

void import_slice(Call& call) {
  call.ignore({"end"});
  const Buffer& x = call.tensor("self");
  const std::size_t axis = call.axis("dim", x.shape.size());
  const Index start = from_start(call, "start", x.shape[axis]);
  const Index step = call.size("step");
  call.give(
      [&](const Indices& at) { return read(x, replaced(at, axis, start + (at[axis] * step))); });
}

Expr selected(const Buffer& x, std::size_t axis, const Index& position, const Indices& at) {
  return read(x, joined(joined(part_of(at, 0, axis), {position}), part_of(at, axis)));
}

void import_select(Call& call) {
  const Buffer& x = call.tensor("self");
  const std::size_t axis = call.axis("dim", x.shape.size());
  const Index position = from_start(call, "index", x.shape[axis]);
  call.give([&](const Indices& at) { return selected(x, axis, position, at); });
}

void import_unbind(Call& call) {
  const Buffer& x = call.tensor("self");
  const std::size_t axis = call.axis("dim", x.shape.size());
  for (std::size_t part = 0; part < call.result_count(); ++part) {
    const auto position = static_cast<std::int64_t>(part);
    call.give([&](const Indices& at) { return selected(x, axis, position, at); }, part);
  }
}

void import_split(Call& call) {
  call.ignore({"split_size", "split_sizes"});
  const Buffer& x = call.tensor("self");
  const std::size_t axis = call.axis("dim", x.shape.size());
  Index start = 0;
  for (std::size_t part = 0; part < call.result_count(); ++part) {
    call.give([&](const Indices& at) { return read(x, replaced(at, axis, start + at[axis])); },
              part);
    start = start + call.shape(part)[axis];
  }
}

void import_cat(Call& call) {
  std::vector<Buffer> parts;
  for (const std::optional<Buffer>& part : call.tensors("tensors")) {
    // An empty vector may join a tensor of any shape.
    if (part.value().shape.size() == call.shape().size() && part->shape != Indices{0})
      parts.push_back(converted(call.graph, *part, call.type()));
  }
  const std::int64_t axis = call.integer("dim");
  if (parts.empty()) return call.give([&](const Indices&) { return number(0, call.type()); });
  call.give(end_to_end(call.graph, parts, axis_at(axis, call.shape().size())));
}

void import_slice_scatter(Call& call) {
  call.ignore({"end"});
  const Buffer& part = call.tensor("src");
  const std::size_t axis = call.axis("dim", call.shape().size());
  const Index start = from_start(call, "start", call.shape()[axis]);
  const Index step = call.size("step");
  call.give([&](const Indices& at) {
    const Index position = floor_div(at[axis] - start, step);
    const Expr is_replaced =
        both(within(position, part.shape.at(axis)), same(floor_mod(at[axis] - start, step), 0));
    return choose(is_replaced, call.element("src", call.type(), replaced(at, axis, position)),
                  call.element("self", call.type(), at));
  });
}

void import_select_scatter(Call& call) {
  const std::size_t axis = call.axis("dim", call.shape().size());
  const Index position = from_start(call, "index", call.shape()[axis]);
  call.give([&](const Indices& at) {
    return choose(same(at[axis], position), call.element("src", call.type(), without(at, axis)),
                  call.element("self", call.type(), at));
  });
}

void import_constant_pad(Call& call) {
  const Buffer& x = call.tensor("self");
  const Indices pads = call.sizes("pad");
  const Expr filling = call.element("value", call.type());
  call.give([&](Indices at) {
    Expr is_inside = truth(true);
    for (std::size_t pair = 0; 2 * pair < pads.size(); ++pair) {
      const std::size_t axis = at.size() - 1 - pair;
      at[axis] = at[axis] - pads[2 * pair];
      is_inside = both(is_inside, within(at[axis], x.shape[axis]));
    }
    return choose(is_inside, read(x, at), filling);
  });
}

}  // namespace

void add_slices(Operators& operators) {
  operators["slice"] = import_slice;
  operators["select"] = import_select;
  operators["unbind"] = import_unbind;
  operators["split"] = operators["split_with_sizes"] = import_split;
  operators["cat"] = import_cat;
  operators["slice_scatter"] = import_slice_scatter;
  operators["select_scatter"] = import_select_scatter;
  operators["constant_pad_nd"] = import_constant_pad;
}

}  // namespace dojo::aten
