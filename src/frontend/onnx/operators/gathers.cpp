// Operators whose subscripts are read from data. Those are tested as they are used.
#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

void import_gather(Call& call) {
  const Buffer& x = call.input(0);
  const Buffer& indices = call.input(1);
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  const std::size_t after = axis + indices.shape.size();
  const Indices shape =
      joined(joined(part_of(x.shape, 0, axis), indices.shape), part_of(x.shape, axis + 1));
  call.give(x.type, shape, [&](const Indices& at) {
    const Index chosen = wrapped(read(indices, part_of(at, axis, after)), x.shape[axis]);
    return read(x, joined(joined(part_of(at, 0, axis), {chosen}), part_of(at, after)));
  });
}

/// The element that each of `indices` points at along one axis.
Indices pointed_along(const Buffer& x, const Buffer& indices, std::size_t axis, const Indices& at) {
  return replaced(at, axis, wrapped(read(indices, at), x.shape[axis]));
}

void import_gather_elements(Call& call) {
  const Buffer& x = call.input(0);
  const Buffer& indices = call.input(1, x.shape.size());
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  call.give(x.type, indices.shape,
            [&](const Indices& at) { return read(x, pointed_along(x, indices, axis, at)); });
}

/// Rows of indices that each pick a slice, after some dimensions that they share with the data.
class SliceIndices {
 public:
  SliceIndices(const Buffer& x, const Buffer& indices, std::int64_t shared)
      : x_(x), indices_(indices) {
    const std::optional<std::int64_t> depth =
        indices.shape.at(indices.shape.size() - 1).as_constant();
    if (!depth || shared < 0 || shared >= std::ssize(indices.shape) ||
        shared + *depth > std::ssize(x.shape)) {
      fail("indices of shape {} cannot point into {}", shape_text(indices.shape),
           shape_text(x.shape));
    }
    shared_ = static_cast<std::size_t>(shared);
    end_ = static_cast<std::size_t>(shared + *depth);
  }

  Indices shape() const {
    return joined(part_of(indices_.shape, 0, rows()), part_of(x_.shape, end_));
  }

  Indices pointed(const Indices& at) const {
    Indices source = part_of(at, 0, shared_);
    for (std::int64_t column = 0; source.size() < end_; ++column) {
      const Expr position = read(indices_, joined(part_of(at, 0, rows()), {column}));
      source.push_back(wrapped(position, x_.shape[source.size()]));
    }
    return joined(source, part_of(at, rows()));
  }

 private:
  std::size_t rows() const { return indices_.shape.size() - 1; }

  const Buffer& x_;
  const Buffer& indices_;
  std::size_t shared_ = 0;
  std::size_t end_ = 0;
};

void import_gather_nd(Call& call) {
  const Buffer& x = call.input(0);
  const SliceIndices slices(x, call.input(1), call.integer("batch_dims", 0));
  call.give(x.type, slices.shape(), [&](const Indices& at) { return read(x, slices.pointed(at)); });
}

using PlaceOfUpdate = std::function<Indices(const Indices&)>;

/// An element's first value counts as one of those that are averaged.
Buffer scattered_mean(Graph& graph, const Buffer& x, const Buffer& updates,
                      const PlaceOfUpdate& place) {
  const Type wide = is_float(x.type) ? Type::F64 : Type::I64;
  const auto ones = [&](const Indices& shape) {
    return graph.define(wide, shape, [&](const Indices&) { return number(1, wide); });
  };
  const Buffer totals = scattered(graph, converted(graph, x, wide), converted(graph, updates, wide),
                                  Reduction::Sum, place);
  const Buffer counts = scattered(graph, ones(x.shape), ones(updates.shape), Reduction::Sum, place);
  return elementwise(graph, x.type, {totals, counts}, [&](const Exprs& each) {
    return binary(is_float(wide) ? Op::Div : Op::FloorDiv, each[0], each[1]);
  });
}

void give_scattered(Call& call, const PlaceOfUpdate& place) {
  const std::map<std::string, std::optional<Reduction>> kinds{{"none", std::nullopt},
                                                              {"add", Reduction::Sum},
                                                              {"mul", Reduction::Product},
                                                              {"max", Reduction::Max},
                                                              {"min", Reduction::Min}};
  const std::string kind = call.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  call.give(kind == "mean"
                ? scattered_mean(call.graph, call.input(0), call.input(2), place)
                : scattered(call.graph, call.input(0), call.input(2), kinds.at(kind), place));
}

void import_scatter_elements(Call& call) {
  const Buffer& x = call.input(0);
  const Buffer& indices = call.input(1, x.shape.size());
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  require_shape(call.graph, call.input(2), indices.shape);
  give_scattered(call, [&](const Indices& at) { return pointed_along(x, indices, axis, at); });
}

void import_scatter_nd(Call& call) {
  const SliceIndices slices(call.input(0), call.input(1), 0);
  require_shape(call.graph, call.input(2), slices.shape());
  give_scattered(call, [&](const Indices& at) { return slices.pointed(at); });
}

void import_tensor_scatter(Call& call) {
  const Buffer& cache = call.input(0);
  const Buffer& update = call.input(1, cache.shape.size());
  const std::size_t axis = axis_at(call.integer("axis", -2), cache.shape.size());
  const bool is_circular = call.choice("mode", {"linear", "circular"}) == "circular";
  require_shape(call.graph, update, replaced(cache.shape, axis, update.shape[axis]));
  call.give(scattered(call.graph, cache, update, {}, [&](const Indices& at) {
    const Index start =
        call.has(2) ? to_index(cast(Type::I64, read(call.input(2, 1), {at[0]}))) : 0;
    const Index position = start + at[axis];
    return replaced(at, axis, is_circular ? floor_mod(position, cache.shape[axis]) : position);
  }));
}

void import_max_unpool(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const std::size_t rank = part_of(x.shape, 2).size();
  const Numbers taps = call.integers("kernel_shape");
  const Numbers strides = call.integers("strides", Numbers(rank, 1));
  const Numbers pads = call.integers("pads", Numbers(2 * rank, 0));
  Indices shape = part_of(x.shape, 0, 2);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape.push_back(((x.shape[2 + axis] - 1) * strides.at(axis)) + taps.at(axis) - pads.at(axis) -
                    pads.at(rank + axis));
  }
  // Runtimes disagree on which of the two shapes the indices count in.
  if (call.has(2) && call.sizes_in(2) != shape)
    fail("an output_shape other than {} is not supported", shape_text(shape));
  require_shape(graph, call.input(1), x.shape);
  const Buffer zeros =
      graph.define(x.type, {product_of(shape)}, [&](const Indices&) { return number(0, x.type); });
  const auto place = [&](const Indices& at) {
    return Indices{to_index(cast(Type::I64, read(call.input(1), at)))};
  };
  call.give(graph.reshape(scattered(graph, zeros, x, {}, place), shape));
}

void import_one_hot(Call& call) {
  const Buffer& indices = call.input(0);
  const Buffer& values = call.input(2);
  require_shape(call.graph, values, {2});
  const bool is_real = is_float(call.input(1).type);
  const Index depth =
      is_real ? Index(saturate_integer(call.reals_in(1).at(0), Type::I64)) : call.size_in(1);
  const std::size_t axis = axis_at(call.integer("axis", -1), indices.shape.size() + 1);
  const Indices shape =
      joined(joined(part_of(indices.shape, 0, axis), {depth}), part_of(indices.shape, axis));
  call.give(values.type, shape, [&](const Indices& at) {
    const Expr chosen = cast(Type::I64, read(indices, without(at, axis)));
    const Expr is_on =
        either(equal(chosen, index_value(at[axis])), equal(chosen, index_value(at[axis] - depth)));
    return choose(is_on, read(values, {1}), read(values, {0}));
  });
}

void import_reverse_sequence(Call& call) {
  const Buffer& x = call.input(0);
  const std::size_t batch = axis_at(call.integer("batch_axis", 1), x.shape.size());
  const std::size_t time = axis_at(call.integer("time_axis", 0), x.shape.size());
  require_shape(call.graph, call.input(1), {x.shape[batch]});
  call.give(x.type, x.shape, [&](const Indices& at) {
    const Expr length = cast(Type::I64, read(call.input(1), {at[batch]}));
    const Expr step = index_value(at[time]);
    return read(x,
                replaced(at, time, to_index(choose(less(step, length), length - 1 - step, step))));
  });
}

}  // namespace

void add_gathers(Operators& operators) {
  operators["Gather"] = import_gather;
  operators["GatherElements"] = import_gather_elements;
  operators["GatherND"] = import_gather_nd;
  operators["Scatter"] = import_scatter_elements;
  operators["ScatterElements"] = import_scatter_elements;
  operators["ScatterND"] = import_scatter_nd;
  operators["TensorScatter"] = import_tensor_scatter;
  operators["MaxUnpool"] = import_max_unpool;
  operators["OneHot"] = import_one_hot;
  operators["ReverseSequence"] = import_reverse_sequence;
}

}  // namespace dojo::onnx
