// Tensors that come from attributes and shapes alone.
#include <algorithm>
#include <cmath>

#include "core/graph/data_sizes.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

template <class Number>
Array array_of(Type type, const std::vector<Number>& values, bool is_scalar) {
  Array array(type, is_scalar ? Numbers{} : Numbers{std::ssize(values)});
  for (std::int64_t position = 0; position < array.count(); ++position) {
    if constexpr (std::is_integral_v<Number>) {
      array.set_integer(position, values[position]);
    } else {
      array.set_real(position, values[position]);
    }
  }
  return array;
}

Array constant_value(Call& call) {
  if (call.has_attribute("value_int"))
    return array_of(Type::I64, Numbers{call.integer("value_int")}, true);
  if (call.has_attribute("value_ints"))
    return array_of(Type::I64, call.integers("value_ints"), false);
  if (call.has_attribute("value_float"))
    return array_of(Type::F32, std::vector{call.real("value_float")}, true);
  if (call.has_attribute("value_floats"))
    return array_of(Type::F32, call.reals("value_floats"), false);
  if (!call.has_attribute("value")) fail("only dense tensors of numbers are supported");
  return call.tensor("value");
}

void import_constant_of_shape(Call& call) {
  const Array value =
      call.has_attribute("value") ? call.tensor("value") : array_of(Type::F32, Numbers{0}, true);
  if (value.count() != 1) fail("its value must have one element");
  const Buffer fill = call.graph.add_stored(value.reshaped({}));
  call.give(fill.type, call.extents_in(0), [&](const Indices&) { return read(fill); });
}

void import_shape(Call& call) {
  const Indices& shape = call.input(0).shape;
  const auto limited = [&](std::int64_t axis) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(shape) : axis, 0, std::ssize(shape)));
  };
  const Indices part = part_of(shape, limited(call.integer("start", 0)),
                               limited(call.integer("end", std::ssize(shape))));
  call.give(Type::I64, {std::ssize(part)}, [&](const Indices& at) {
    Expr value = index_value(part.empty() ? 0 : part.back());
    for (std::int64_t earlier = std::ssize(part) - 2; earlier >= 0; --earlier) {
      value = choose(same(at[0], earlier), index_value(part[earlier]), value);
    }
    return value;
  });
}

Index range_length_from_data(Call& call) {
  const Type wide = is_float(call.input(0).type) ? Type::F64 : Type::I64;
  const Expr span = cast(wide, call.scalar(1)) - cast(wide, call.scalar(0));
  const Expr step = cast(wide, call.scalar(2));
  require_of_data(call.graph, binary(Op::NotEqual, step, 0), "the step of a range is 0");
  const Expr count =
      is_float(step.type()) ? unary(Op::Ceil, span / step) : -binary(Op::FloorDiv, -span, step);
  return find_unbounded_size(call.graph, maximum(cast(Type::I64, count), 0));
}

Index range_length(Call& call) {
  if (call.is_data(0) || call.is_data(1) || call.is_data(2)) return range_length_from_data(call);
  const auto is_constant = [&](const Buffer& input) {
    return call.graph.node(input.name).is_constant;
  };
  if (is_float(call.input(0).type) && std::ranges::all_of(call.inputs(), is_constant)) {
    const double steps = (call.reals_in(1).at(0) - call.reals_in(0).at(0)) / call.reals_in(2).at(0);
    return std::max<std::int64_t>(saturate_integer(std::ceil(steps), Type::I64), 0);
  }
  const Index step = call.size_in(2);
  if (step == 0) fail("its step is 0");
  return max(-floor_div(call.size_in(0) - call.size_in(1), step), 0);
}

void import_range(Call& call) {
  call.ignore("stash_type");
  const Type type = call.input(0).type;
  call.give(type, {range_length(call)}, [&](const Indices& at) {
    return call.scalar(0) + (counted(at[0], type) * call.scalar(2));
  });
}

void import_eye_like(Call& call) {
  const Buffer& x = call.input(0, 2);
  const Type type = call.has_attribute("dtype") ? type_numbered(call.integer("dtype")) : x.type;
  const Index offset = call.integer("k", 0);
  call.give(type, x.shape, [&](const Indices& at) { return same(at[0] + offset, at[1]); });
}

}  // namespace

void add_sources(Operators& operators) {
  operators["Constant"] = [](Call& call) {
    call.give(call.graph.add_stored(constant_value(call)));
  };
  operators["ConstantOfShape"] = import_constant_of_shape;
  operators["Shape"] = import_shape;
  operators["Size"] = [](Call& call) {
    call.give(Type::I64, {},
              [&](const Indices&) { return index_value(product_of(call.input(0).shape)); });
  };
  operators["Range"] = import_range;
  operators["EyeLike"] = import_eye_like;
  // A plain tensor stands for an optional value that is present.
  operators["OptionalGetElement"] = [](Call& call) { call.give(call.input(0)); };
  operators["OptionalHasElement"] = [](Call& call) {
    call.give(Type::Bool, {}, [&](const Indices&) { return truth(call.has(0)); });
  };
}

}  // namespace dojo::onnx
