#include "frontend/onnx/quantised.h"

namespace dojo::onnx {

Buffer kept_out_of_code(Call& call, std::size_t position) {
  const Buffer& input = call.input(position);
  const auto* stored = call.graph.node(input.name).as<Stored>();
  return stored ? call.graph.add_stored(stored->data, /*is_opaque=*/true) : input;
}

bool has_zero_point(Call& call, std::size_t position) {
  if (!call.has(position)) return false;
  const auto* stored = call.graph.node(call.input(position).name).as<Stored>();
  return !stored || stored->data.view().find_first_not_of('\0') != std::string_view::npos;
}

Buffer along_axis(Call& call, std::size_t position, std::size_t axis, std::size_t rank) {
  const Buffer values = kept_out_of_code(call, position);
  if (product_of(values.shape) == 1) return call.graph.reshape(values, {});
  if (values.shape.size() != 1) return values;
  return call.graph.reshape(values, replaced(Indices(rank, 1), axis, values.shape[0]));
}

Expr quantised(const Expr& scaled, const Expr& zero_point, Type type) {
  if (!is_integer(type)) fail("it cannot quantise to {}", type_name(type));
  return cast(type, unary(Op::Round, scaled) + cast(scaled.type(), zero_point));
}

Buffer centred(Call& call, const Buffer& x, std::size_t zero_point, std::size_t axis) {
  if (bit_size(x.type) != 8 || !is_integer(x.type))
    fail("it multiplies {}, not 8-bit integers", type_name(x.type));
  if (!has_zero_point(call, zero_point)) return x;
  const Buffer zero =
      stretched(call.graph, along_axis(call, zero_point, axis, x.shape.size()), x.shape);
  return map_elements(call.graph, Type::I32, {x, zero},
                      [](const Exprs& each) { return each[0] - each[1]; });
}

DynamicallyQuantised quantised_dynamically(Graph& graph, const Buffer& x) {
  const auto extreme = [&](Reduction reduction) {
    const Buffer found =
        graph.reshape(reduced(graph, reduction, x, axes_from(0, x.shape.size())), {});
    return binary(combiner(reduction), read(found), 0);
  };
  const Expr low = extreme(Reduction::Min);
  const Expr high = extreme(Reduction::Max);
  const Buffer scale = graph.define(Type::F32, {}, [&](const Indices&) {
    return choose(equal(low, high), 1, (high - low) / 255);
  });
  const Buffer zero_point = graph.define(Type::U8, {}, [&](const Indices&) {
    return cast(Type::U8, unary(Op::Round, -low / read(scale)));
  });
  const Buffer values = graph.define(Type::U8, x.shape, [&](const Indices& at) {
    return quantised(read(x, at) / read(scale), read(zero_point), Type::U8);
  });
  return {values, scale, zero_point};
}

}  // namespace dojo::onnx
