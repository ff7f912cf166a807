#include "frontend/onnx/operators.h"
#include "frontend/onnx/quantised.h"
#include "frontend/onnx/windows.h"

namespace dojo::onnx {
namespace {

constexpr std::size_t kZeroPoint = 2;

/// A scale or zero point for the whole of `x`, for each position along an axis, or for each block.
ElementRule quantisation_parameter(Call& call, std::size_t position, const Buffer& x) {
  const std::int64_t written_axis = call.integer("axis", 1);
  const std::int64_t block = call.integer("block_size", 0);
  if (position == kZeroPoint && !has_zero_point(call, position))
    return [](const Indices&) { return number(0, Type::I32); };
  const Buffer values = kept_out_of_code(call, position);
  if (product_of(values.shape) == 1)
    return [=](const Indices&) { return read(values, Indices(values.shape.size())); };
  const std::size_t axis = axis_at(written_axis, x.shape.size());
  if (block == 0) {
    require_shape(call.graph, values, {x.shape[axis]});
    return [=](const Indices& at) { return read(values, {at[axis]}); };
  }
  require_shape(call.graph, values,
                replaced(x.shape, axis, ceil_div(x.shape[axis], positive(block, "block_size"))));
  return [=](const Indices& at) {
    return read(values, replaced(at, axis, floor_div(at[axis], Index(block))));
  };
}

Type type_attribute(Call& call, const char* name, Type absent) {
  const std::int64_t written = call.integer(name, 0);
  return written == 0 ? absent : type_numbered(written);
}

void import_quantise(Call& call) {
  const Buffer& x = call.input(0);
  call.ignore("saturate");
  const Type type =
      type_attribute(call, "output_dtype", call.has(2) ? call.input(2).type : Type::U8);
  const Type precision = type_attribute(call, "precision", call.input(1).type);
  const ElementRule scale = quantisation_parameter(call, 1, x);
  const ElementRule zero_point = quantisation_parameter(call, kZeroPoint, x);
  call.give(type, x.shape, [&](const Indices& at) {
    const Expr scaled = cast(precision, cast(precision, read(x, at)) / cast(precision, scale(at)));
    return quantised(scaled, zero_point(at), type);
  });
}

void import_dequantise(Call& call) {
  const Buffer& x = call.input(0);
  const ElementRule scale = quantisation_parameter(call, 1, x);
  const ElementRule zero_point = quantisation_parameter(call, kZeroPoint, x);
  call.give(type_attribute(call, "output_dtype", call.input(1).type), x.shape,
            [&](const Indices& at) {
              return cast(scale(at).type(), read(x, at) - zero_point(at)) * scale(at);
            });
}

void import_dynamic_quantise(Call& call) {
  const auto [values, scale, zero_point] = quantised_dynamically(call.graph, call.input(0));
  call.give(values);
  call.give(scale);
  call.give(zero_point);
}

/// The positions of an operand, its scale and its zero point follow one another.
Buffer requantised(Call& call, const Buffer& sums, std::size_t first_axis,
                   std::size_t second_axis) {
  const std::size_t rank = sums.shape.size();
  const Type type = call.input(7).type;
  const std::vector<Buffer> operands{
      sums, along_axis(call, 1, first_axis, rank), along_axis(call, 4, second_axis, rank),
      along_axis(call, 6, first_axis, rank), along_axis(call, 7, first_axis, rank)};
  return map_elements(call.graph, type, operands, [&](const Exprs& x) {
    return quantised(cast(Type::F32, x[0]) * (x[1] * x[2] / x[3]), x[4], type);
  });
}

Buffer integer_product(Call& call, std::size_t b, std::size_t a_zero, std::size_t b_zero) {
  const Buffer left = centred(call, call.input(0), a_zero, call.input(0).shape.size() - 2);
  const Buffer right = centred(call, call.input(b), b_zero, call.input(b).shape.size() - 1);
  return matrix_product(call.graph, left, right, Type::I32);
}

Buffer integer_convolution(Call& call, std::size_t filter, std::size_t x_zero,
                           std::size_t filter_zero) {
  const Buffer x = centred(call, call.input(0), x_zero, 1);
  return convolved(call, x, centred(call, call.input(filter), filter_zero, 0), Type::I32);
}

void import_qlinear_matmul(Call& call) {
  const Buffer sums = integer_product(call, 3, 2, 5);
  call.give(requantised(call, sums, sums.shape.size() - 2, sums.shape.size() - 1));
}

void import_qlinear_conv(Call& call) {
  Buffer sums = integer_convolution(call, 3, 2, 5);
  if (call.has(8)) {
    sums = map_elements(call.graph, Type::I32, {sums, along_axis(call, 8, 1, sums.shape.size())},
                        [](const Exprs& x) { return x[0] + x[1]; });
  }
  call.give(requantised(call, sums, 1, 1));
}

}  // namespace

void add_quantisation(Operators& operators) {
  operators["QuantizeLinear"] = import_quantise;
  operators["DequantizeLinear"] = import_dequantise;
  operators["com.microsoft.QuantizeLinear"] = import_quantise;
  operators["com.microsoft.DequantizeLinear"] = import_dequantise;
  operators["DynamicQuantizeLinear"] = import_dynamic_quantise;
  operators["MatMulInteger"] = [](Call& call) { call.give(integer_product(call, 1, 2, 3)); };
  operators["ConvInteger"] = [](Call& call) { call.give(integer_convolution(call, 1, 2, 3)); };
  operators["QLinearMatMul"] = import_qlinear_matmul;
  operators["QLinearConv"] = import_qlinear_conv;
}

}  // namespace dojo::onnx
