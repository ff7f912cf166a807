// What ONNX Runtime's quantisers write. In most, a scale and a zero point follow each tensor.
#include <numeric>

#include "core/graph/constants.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/quantised.h"

namespace dojo::onnx {
namespace {

Expr zero_point_at(Call& call, std::size_t position) {
  if (!has_zero_point(call, position)) return number(0, Type::I32);
  return read(call.graph.reshape(along_axis(call, position, 0, 1), {}));
}

Expr scale_at(Call& call, std::size_t position) {
  if (product_of(call.input(position).shape) != 1) fail("it takes one scale for each tensor");
  return read(along_axis(call, position, 0, 1));
}

Buffer dequantised_input(Call& call, std::size_t position) {
  const Buffer& x = call.input(position);
  const Expr scale = scale_at(call, position + 1);
  const Expr zero_point = zero_point_at(call, position + 2);
  return call.graph.define(Type::F32, x.shape, [&](const Indices& at) {
    return cast(Type::F32, read(x, at) - zero_point) * scale;
  });
}

void give_quantised(Call& call, const Buffer& y, std::size_t scale_position, Type type) {
  const Expr scale = scale_at(call, scale_position);
  const Expr zero_point = zero_point_at(call, scale_position + 1);
  call.give(type, y.shape,
            [&](const Indices& at) { return quantised(read(y, at) / scale, zero_point, type); });
}

/// An operator of the default domain, between dequantising its inputs and quantising its output.
std::function<void(Call&)> on_dequantised(const std::string& name, std::size_t operands) {
  return [=](Call& call) {
    Values inputs;
    for (std::size_t number = 0; number < operands; ++number) {
      inputs.emplace_back(dequantised_input(call, 3 * number));
    }
    give_quantised(call, call.apply(all_operators().at(name), inputs).front(), 3 * operands,
                   call.input(0).type);
  };
}

/// With the dimension `from` moved to the place `to`.
Buffer with_axis_moved(Graph& graph, const Buffer& x, std::size_t from, std::size_t to) {
  std::vector<std::size_t> order(x.shape.size());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + static_cast<std::ptrdiff_t>(from));
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  return transposed(graph, x, order);
}

std::function<void(Call&)> quantised_pool(const std::string& name) {
  return [=](Call& call) {
    const Buffer x = dequantised_input(call, 0);
    if (x.shape.size() < 3) fail("its input has no image");
    const std::size_t channels = call.flag("channels_last") ? x.shape.size() - 1 : 1;
    const Buffer pooled =
        call.apply(all_operators().at(name), {with_axis_moved(call.graph, x, channels, 1)}).front();
    give_quantised(call, with_axis_moved(call.graph, pooled, 1, channels), 3, call.input(0).type);
  };
}

void import_qlinear_concat(Call& call) {
  Values parts;
  for (std::size_t position = 2; position < call.input_count(); position += 3) {
    parts.emplace_back(dequantised_input(call, position));
  }
  give_quantised(call, call.apply(all_operators().at("Concat"), parts).front(), 0,
                 call.input(2).type);
}

void import_qlinear_where(Call& call) {
  const Values inputs{call.input(0), dequantised_input(call, 1), dequantised_input(call, 4)};
  give_quantised(call, call.apply(all_operators().at("Where"), inputs).front(), 7,
                 call.input(1).type);
}

void import_qlinear_softmax(Call& call) {
  const Buffer x = dequantised_input(call, 0);
  const std::size_t axis = axis_at(call.integer("axis", -1), x.shape.size());
  const Axes axes = call.integer("opset") >= 13 ? Axes{axis} : axes_from(axis, x.shape.size());
  give_quantised(call, softmax_of(call.graph, x, axes), 3, call.input(0).type);
}

/// `f32(sums) * (first_scale * second_scale)`, of which the second may differ by column.
Buffer rescaled(Call& call, const Buffer& sums, const Buffer& first_scale,
                std::size_t second_scale) {
  const std::size_t rank = sums.shape.size();
  return map_elements(call.graph, Type::F32,
                      {sums, first_scale, along_axis(call, second_scale, rank - 1, rank)},
                      [](const Exprs& x) { return cast(Type::F32, x[0]) * (x[1] * x[2]); });
}

Buffer centred_columns(Call& call, const Buffer& weights, std::size_t zero_point) {
  return centred(call, weights, zero_point, weights.shape.size() - 1);
}

void import_qgemm(Call& call) {
  Graph& graph = call.graph;
  const auto matrix = [&](std::size_t position, const char* flag) {
    const Buffer& written = call.input(position, 2);
    return call.flag(flag) ? transposed(graph, written, {1, 0}) : written;
  };
  const Buffer left = centred(call, matrix(0, "transA"), 2, 0);
  const Buffer right = centred_columns(call, matrix(3, "transB"), 5);
  const Buffer sums = plus_input(call, matrix_product(graph, left, right, Type::I32), 6);
  const Expr scale = scale_at(call, 1) * call.real("alpha", 1);
  const Buffer real =
      rescaled(call, sums, graph.define(Type::F32, {}, [&](const Indices&) { return scale; }), 4);
  if (!call.has(7)) return call.give(real);
  give_quantised(call, real, 7, call.input(8).type);
}

void import_integer_matmul_to_float(Call& call) {
  const Buffer& a = call.input(0);
  const Buffer left = centred(call, a, 4, a.shape.size() - 2);
  const Buffer sums =
      matrix_product(call.graph, left, centred_columns(call, call.input(1), 5), Type::I32);
  const std::size_t rank = sums.shape.size();
  const Buffer real = rescaled(call, sums, along_axis(call, 2, rank - 1, rank), 3);
  call.give(converted(call.graph, plus_input(call, real, 6), call.input(2).type));
}

void import_dynamic_quantise_matmul(Call& call) {
  Graph& graph = call.graph;
  const auto [values, scale, zero_point] = quantised_dynamically(graph, call.input(0));
  const Buffer left = map_elements(graph, Type::I32, {values, zero_point},
                                   [](const Exprs& each) { return each[0] - each[1]; });
  const Buffer sums =
      matrix_product(graph, left, centred_columns(call, call.input(1), 3), Type::I32);
  call.give(plus_input(call, rescaled(call, sums, scale, 2), 4));
}

/// A constant input as a matrix with a row for each column of the weights. Its bytes may hold two
/// elements each.
Buffer by_column(Call& call, std::size_t position, Type type, std::int64_t columns,
                 std::int64_t least_length) {
  if (!call.graph.node(call.input(position).name).is_constant)
    fail("its input {} must be constant", position);
  const Array data = materialise(call.graph, call.input(position).name);
  const bool is_packed = data.type() == Type::U8 && type == Type::U4;
  const std::int64_t count = data.count() * (is_packed ? 2 : 1);
  if (count % columns != 0 || count / columns < least_length)
    fail("its input {} does not have {} rows of {} elements", position, columns, least_length);
  return call.graph.add_stored(
      data.part(0, is_packed ? type : data.type(), {columns, count / columns}),
      /*is_opaque=*/true);
}

/// Really transposed, so that a vector of columns finds its numbers side by side.
Buffer by_group(Call& call, std::size_t position, Type type, std::int64_t columns,
                std::int64_t groups) {
  Graph& graph = call.graph;
  const Buffer written = by_column(call, position, type, columns, groups);
  const Buffer turned = graph.define(written.type, {groups, columns}, [&](const Indices& at) {
    return read(written, {at[1], at[0]});
  });
  return graph.add_stored(materialise(graph, graph.rounded(turned).name), /*is_opaque=*/true);
}

void import_matmul_nbits(Call& call) {
  Graph& graph = call.graph;
  const std::int64_t terms = positive(call.integer("K"), "K");
  const std::int64_t columns = positive(call.integer("N"), "N");
  const std::int64_t group = positive(call.integer("block_size"), "block_size");
  const std::int64_t bits = call.integer("bits", 4);
  if (bits != 4 && bits != 8) fail("its weights have {} bits, and only 4 or 8 are supported", bits);
  if (call.has(4)) fail("groups that g_idx reorders are not supported");
  const Type type = bits == 4 ? Type::U4 : Type::U8;
  const std::int64_t groups = (terms + group - 1) / group;
  const Buffer codes = by_column(call, 1, type, columns, terms);
  const Buffer scales = by_group(call, 2, Type::F32, columns, groups);
  const auto zeros =
      call.has(3) ? std::optional(by_group(call, 3, type, columns, groups)) : std::nullopt;
  if (codes.type != type) fail("its weights must be bytes");
  const Buffer weights = graph.define(Type::F32, {terms, columns}, [&](const Indices& at) {
    const Indices place{floor_div(at[0], group), at[1]};
    const Expr zero = zeros ? read(*zeros, place) : number(1 << (bits - 1), Type::I32);
    return cast(Type::F32, cast(zero.type(), read(codes, {at[1], at[0]})) - zero) *
           read(scales, place);
  });
  const Buffer& x = call.input(0);
  const Buffer sums = matrix_product(graph, converted(graph, x, Type::F32), weights, Type::F32);
  // The levels are the least that will do: 1 for f32, then f16, bf16 and int8.
  constexpr std::int64_t kLevelOfBf16 = 3;
  if (call.integer("accuracy_level", 0) >= kLevelOfBf16)
    graph.roundable.insert(graph.storage_of(sums.name));
  call.give(converted(graph, plus_input(call, sums, 5), x.type));
}

void import_quantised_embedding(Call& call) {
  const auto table = [&](std::size_t position) -> std::optional<Buffer> {
    if (!call.has(position)) return std::nullopt;
    const Values parts{call.input(position), call.input(position + 6), call.input(position + 11)};
    return call.apply(all_operators().at("DequantizeLinear"), parts).front();
  };
  const auto given = [&](std::size_t position) {
    return call.has(position) ? std::optional(call.input(position)) : std::nullopt;
  };
  const std::vector<Buffer> outputs =
      call.apply(all_operators().at("com.microsoft.EmbedLayerNormalization"),
                 {given(0), given(1), table(2), table(3), table(4), table(5), table(6), given(7)});
  call.give(outputs.at(0));
  call.give(outputs.at(1));
}

/// Of a matrix, with its blocks along the rows that it picks.
void import_gather_by_block(Call& call) {
  Graph& graph = call.graph;
  const Buffer& written = call.input(0, 2);
  const Buffer& scales = call.input(2, 2);
  const std::int64_t block = positive(call.integer("block_size", 128), "block_size");
  const std::int64_t bits = call.integer("bits", 4);
  if (axis_at(call.integer("gather_axis", 0), 2) != 0 ||
      axis_at(call.integer("quantize_axis", 1), 2) != 1)
    fail("only rows can be gathered, and only their blocks scaled");
  if (bits != 4 && bits != 8) fail("its table has {} bits, and only 4 or 8 are supported", bits);
  const bool is_bytes = written.type == Type::U8;
  const Type type = is_bytes && bits == 4 ? Type::U4 : written.type;
  const std::int64_t rows = std::max<std::int64_t>(written.shape[0].as_constant().value_or(1), 1);
  const Buffer codes = by_column(call, 0, type, rows, 1);
  const std::int64_t blocks = (codes.shape[1].constant_term() + block - 1) / block;
  require_shape(graph, scales, {rows, blocks});
  const auto zeros =
      call.has(3) ? std::optional(by_column(call, 3, type, rows, blocks)) : std::nullopt;
  const Buffer table = graph.define(scales.type, codes.shape, [&](const Indices& at) {
    const Indices place{at[0], floor_div(at[1], block)};
    const Expr zero =
        zeros ? read(*zeros, place) : number(is_bytes ? 1 << (bits - 1) : 0, Type::I32);
    return cast(Type::F32, read(codes, at) - zero) * read(scales, place);
  });
  call.give(call.apply(all_operators().at("Gather"), {table, call.input(1)}).front());
}

}  // namespace

void add_microsoft_quantised(Operators& operators) {
  const std::string domain = "com.microsoft.";
  operators[domain + "QLinearAdd"] = on_dequantised("Add", 2);
  operators[domain + "QLinearMul"] = on_dequantised("Mul", 2);
  operators[domain + "QLinearSigmoid"] = on_dequantised("Sigmoid", 1);
  operators[domain + "QLinearLeakyRelu"] = on_dequantised("LeakyRelu", 1);
  operators[domain + "QLinearAveragePool"] = quantised_pool("AveragePool");
  operators[domain + "QLinearGlobalAveragePool"] = quantised_pool("GlobalAveragePool");
  operators[domain + "QLinearConcat"] = import_qlinear_concat;
  operators[domain + "QLinearWhere"] = import_qlinear_where;
  operators[domain + "QLinearSoftmax"] = import_qlinear_softmax;
  operators[domain + "MatMulNBits"] = import_matmul_nbits;
  operators[domain + "QEmbedLayerNormalization"] = import_quantised_embedding;
  operators[domain + "GatherBlockQuantized"] = import_gather_by_block;
  operators[domain + "QGemm"] = import_qgemm;
  operators[domain + "MatMulIntegerToFloat"] = import_integer_matmul_to_float;
  operators[domain + "DynamicQuantizeMatMul"] = import_dynamic_quantise_matmul;
}

}  // namespace dojo::onnx
