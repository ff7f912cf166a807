#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

Buffer inverse_deviation(Call& call, const Buffer& variance) {
  const double epsilon = call.real("epsilon", 1e-5);
  return map_elements(call.graph, variance.type, {variance},
                      [&](const Exprs& each) { return 1 / sqrt_of(each[0] + epsilon); });
}

/// A vector with one element for each channel, shaped to broadcast against `x`.
Buffer per_channel(Call& call, std::size_t position, const Buffer& x) {
  require_shape(call.graph, call.input(position), {x.shape.at(1)});
  const Buffer values = converted(call.graph, call.input(position), compute_type(x.type));
  return call.graph.reshape(values, replaced(Indices(x.shape.size(), 1), 1, x.shape[1]));
}

Buffer affine(Graph& graph, Type type, const Buffer& x, const Buffer& scale, const Buffer& shift) {
  return map_elements(graph, type, {x, scale, shift},
                      [](const Exprs& each) { return (each[0] * each[1]) + each[2]; });
}

void import_layer_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const Type stash = type_numbered(call.integer("stash_type", 1));
  const Axes axes = axes_from(axis_at(call.integer("axis", -1), x.shape.size()), x.shape.size());
  const Moments moments = moments_of(graph, x, axes);
  const Buffer factor = inverse_deviation(call, moments.variance);
  const Buffer normal = standardised(graph, x, moments.mean, factor);
  const Buffer scale = stretched(graph, call.input(1), x.shape);
  call.give(x.type, x.shape, [&](const Indices& at) {
    const Expr scaled = read(normal, at) * read_broadcast(scale, at);
    if (!call.has(2)) return scaled;
    return scaled + read_broadcast(stretched(graph, call.input(2), x.shape), at);
  });
  call.give(converted(graph, moments.mean, stash));
  call.give(converted(graph, factor, stash));
}

void import_rms_normalisation(Call& call) {
  const Buffer& x = call.input(0);
  const Buffer scale = stretched(call.graph, call.input(1), x.shape);
  call.ignore("stash_type");
  const Axes axes = axes_from(axis_at(call.integer("axis", -1), x.shape.size()), x.shape.size());
  const Buffer factor = inverse_deviation(call, mean_square_of(call.graph, x, axes));
  call.give(map_elements(call.graph, scale.type, {x, factor, scale}, [](const Exprs& each) {
    return cast(each[2].type(), each[0] * each[1]) * each[2];
  }));
}

/// Whether it is an image that an earlier layer computes, whose channels may well come last.
bool may_have_any_layout(const Graph& graph, const Buffer& x) {
  constexpr std::int64_t kFewestChannels = 16;
  return x.shape.size() >= 4 && x.shape[1].as_constant() >= kFewestChannels &&
         graph.node(x.name).as<Formula>() != nullptr;
}

/// A group norm from the statistics of each channel. A reshape into groups would fix the layout.
/// The scale and the bias have an element for each channel or for each group.
Buffer normalised_by_channel(Call& call, const Buffer& x, const Index& groups) {
  Graph& graph = call.graph;
  const Index width = exact_share(graph, x.shape[1], groups);
  const Axes pixels = axes_from(2, x.shape.size());
  const auto over_group = [&](const Buffer& means) {
    const std::vector<Range> members = graph.new_ranges({width});
    return graph.define(means.type, means.shape, [&](const Indices& at) {
      const Index member = (floor_div(at[1], width) * width) + index_of(members.front());
      return reduce(Reduction::Sum, members, read(means, replaced(at, 1, member))) /
             counted(width, means.type);
    });
  };
  const Buffer mean = over_group(mean_of(graph, x, pixels));
  const Buffer centred =
      elementwise(graph, mean.type, {x, mean}, [](const Exprs& each) { return each[0] - each[1]; });
  const Buffer factor = inverse_deviation(call, over_group(mean_square_of(graph, centred, pixels)));
  const auto parameter = [&](std::size_t position) {
    const Buffer& given = call.input(position, 1);
    const Index share = exact_share(graph, x.shape[1], given.shape[0]);
    return graph.define(mean.type, replaced(mean.shape, 0, 1),
                        [&](const Indices& at) { return read(given, {floor_div(at[1], share)}); });
  };
  return affine(graph, x.type, standardised(graph, x, mean, factor), parameter(1), parameter(2));
}

/// PyTorch exports a group norm as an instance norm of `[batch, groups, rest]`.
std::optional<Buffer> image_behind(const Graph& graph, const Buffer& x) {
  Buffer image = graph.node(graph.storage_of(x.name)).buffer;
  image.type = x.type;
  const std::int64_t groups = x.shape.at(1).as_constant().value_or(0);
  const bool is_grouped = x.shape.size() == 3 && groups > 0 && may_have_any_layout(graph, image) &&
                          image.shape[0] == x.shape[0] &&
                          *image.shape[1].as_constant() % groups == 0;
  return is_grouped ? std::optional(image) : std::nullopt;
}

void import_instance_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  if (const std::optional<Buffer> image = image_behind(graph, x)) {
    require_shape(graph, call.input(1), {x.shape[1]});
    require_shape(graph, call.input(2), {x.shape[1]});
    return call.give(graph.reshape(normalised_by_channel(call, *image, x.shape[1]), x.shape));
  }
  const Moments moments = moments_of(graph, x, axes_from(2, x.shape.size()));
  const Buffer normal =
      standardised(graph, x, moments.mean, inverse_deviation(call, moments.variance));
  call.give(affine(graph, x.type, normal, per_channel(call, 1, x), per_channel(call, 2, x)));
}

void import_group_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  call.ignore("stash_type");
  const Index groups = positive(call.integer("num_groups"), "num_groups");
  const Index width = exact_share(graph, x.shape.at(1), groups);
  // Before opset 21 the scale and bias had one element for each group.
  const Indices shape{groups, call.opset >= 21 ? width : 1, 1};
  require_shape(graph, call.input(1), {product_of(shape)});
  require_shape(graph, call.input(2), {product_of(shape)});
  if (may_have_any_layout(graph, x)) return call.give(normalised_by_channel(call, x, groups));
  const Buffer grouped =
      graph.reshape(x, {x.shape[0], groups, width, product_of(part_of(x.shape, 2))});
  const Moments moments = moments_of(graph, grouped, {2, 3});
  const Buffer normal =
      standardised(graph, grouped, moments.mean, inverse_deviation(call, moments.variance));
  const Buffer result = affine(graph, x.type, normal, graph.reshape(call.input(1), shape),
                               graph.reshape(call.input(2), shape));
  call.give(graph.reshape(result, x.shape));
}

void give_running_average(Call& call, std::size_t position, const Buffer& current) {
  const double momentum = call.real("momentum", 0.9);
  const Buffer& old = call.input(position);
  call.give(map_elements(
      call.graph, old.type, {old, call.graph.reshape(current, old.shape)}, [&](const Exprs& each) {
        return (each[0] * momentum) + (cast(each[0].type(), each[1]) * (1 - momentum));
      }));
}

/// The result is `x * scale + shift`, which is one step of the epilogue of a product before it.
void import_batch_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& written = call.input(0);
  const Buffer x =
      written.shape.size() == 1 ? graph.reshape(written, {written.shape[0], 1}) : written;
  const bool trains = call.flag("training_mode");
  if (!call.flag("spatial", true)) fail("only spatial normalisation is supported");
  call.ignore("momentum");
  Axes axes = axes_from(0, x.shape.size());
  axes.erase(1);
  const Moments given{per_channel(call, 3, x), per_channel(call, 4, x)};
  const Moments moments = trains ? moments_of(graph, x, axes) : given;
  const Buffer scale = map_elements(
      graph, given.mean.type, {per_channel(call, 1, x), inverse_deviation(call, moments.variance)},
      [](const Exprs& each) { return each[0] * each[1]; });
  const Buffer shift =
      map_elements(graph, scale.type, {per_channel(call, 2, x), moments.mean, scale},
                   [](const Exprs& each) { return each[0] - (each[1] * each[2]); });
  call.give(graph.reshape(affine(graph, x.type, x, scale, shift), written.shape));
  if (!trains) return;
  give_running_average(call, 3, moments.mean);
  give_running_average(call, 4, moments.variance);
}

void import_mean_variance_normalisation(Call& call) {
  const Buffer& x = call.input(0);
  const Axes named = axes_at(call.integers("axes", Numbers{0, 2, 3}), x.shape.size());
  const Moments moments =
      moments_of(call.graph, x, named.empty() ? axes_from(0, x.shape.size()) : named);
  const double epsilon = call.real("epsilon", 1e-9);
  call.give(map_elements(
      call.graph, x.type, {x, moments.mean, moments.variance},
      [&](const Exprs& each) { return (each[0] - each[1]) / (sqrt_of(each[2]) + epsilon); }));
}

void import_lp_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const std::int64_t power = call.integer("p", 2);
  if (power != 1 && power != 2) fail("its p must be 1 or 2");
  const Buffer terms = map_elements(graph, compute_type(x.type), {x}, [&](const Exprs& each) {
    return power == 1 ? abs_of(each[0]) : each[0] * each[0];
  });
  const Buffer total =
      reduced(graph, Reduction::Sum, terms, {axis_at(call.integer("axis", -1), x.shape.size())});
  call.give(map_elements(graph, x.type, {x, total}, [&](const Exprs& each) {
    return choose(equal(each[1], 0), 0, each[0] / (power == 1 ? each[1] : sqrt_of(each[1])));
  }));
}

void import_local_response_normalisation(Call& call) {
  const Buffer& x = call.input(0);
  const std::int64_t size = positive(call.integer("size"), "size");
  const double weight = call.real("alpha", 1e-4) / static_cast<double>(size);
  const std::vector<Range> neighbours = call.graph.new_ranges({size});
  call.give(x.type, x.shape, [&](const Indices& at) {
    const Index channel = at.at(1) + index_of(neighbours.front()) - ((size - 1) / 2);
    const Expr other = read(x, replaced(at, 1, channel));
    const Expr energy =
        reduce(Reduction::Sum, neighbours, choose(within(channel, x.shape[1]), other * other, 0));
    return read(x, at) /
           binary(Op::Pow, (energy * weight) + call.real("bias", 1), call.real("beta", 0.75));
  });
}

}  // namespace

void add_normalisations(Operators& operators) {
  operators["LayerNormalization"] = import_layer_normalisation;
  operators["RMSNormalization"] = import_rms_normalisation;
  operators["InstanceNormalization"] = import_instance_normalisation;
  operators["GroupNormalization"] = import_group_normalisation;
  operators["BatchNormalization"] = import_batch_normalisation;
  operators["MeanVarianceNormalization"] = import_mean_variance_normalisation;
  operators["LpNormalization"] = import_lp_normalisation;
  operators["LRN"] = import_local_response_normalisation;
}

}  // namespace dojo::onnx
