#include <algorithm>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/windows.h"

namespace dojo::onnx {
namespace {

/// A window over the node's first input.
class Pool {
 public:
  explicit Pool(Call& call) : x_(call.input(0)) {
    const Numbers taps = call.integers("kernel_shape");
    window_ = sliding_window(call, part_of(x_.shape, 2), {taps.begin(), taps.end()},
                             call.flag("ceil_mode"));
    terms_ = call.graph.new_ranges(window_.taps());
  }

  const Window& window() const { return window_; }
  const std::vector<Range>& terms() const { return terms_; }
  Indices shape() const { return joined(part_of(x_.shape, 0, 2), window_.outputs()); }

  /// Reduces `term` of each element's subscripts, with `outside` for the padding.
  Expr over(Reduction reduction, const Indices& at, const Operand& outside,
            const ElementRule& term) const {
    const Indices positions = window_.positions(part_of(at, 2), indices_of(terms_));
    const Expr inside = as_number(term(joined(part_of(at, 0, 2), positions)));
    return reduce(reduction, terms_, choose(window_.is_inside(positions), inside, outside));
  }

 private:
  const Buffer& x_;
  Window window_;
  std::vector<Range> terms_;
};

/// Of the first greatest element in each window, counted through the whole input.
Buffer first_maxima(Call& call, const Pool& pool, const Buffer& maxima) {
  const Buffer& x = call.input(0);
  const Expr none = index_value(product_of(x.shape));
  return call.graph.define(Type::I64, maxima.shape, [&](const Indices& at) {
    return pool.over(Reduction::Min, at, none, [&](const Indices& each) {
      const Expr value = read(x, each);
      const Expr is_top =
          either(equal(value, read(maxima, at)), unary(Op::Not, equal(value, value)));
      return choose(is_top, index_value(flat_offset(each, x.shape)), none);
    });
  });
}

Buffer positions_of_maxima(Call& call, const Pool& pool, const Buffer& maxima) {
  const Buffer& x = call.input(0);
  const Buffer first = first_maxima(call, pool, maxima);
  if (!call.flag("storage_order")) return first;
  return call.graph.define(Type::I64, maxima.shape, [&](const Indices& at) {
    Expr rest = read(first, at);
    Expr turned = index_value(0);
    for (std::size_t axis = x.shape.size(); axis-- > 2;) {
      const Expr extent = index_value(x.shape[axis]);
      turned = (turned * extent) + binary(Op::Mod, rest, extent);
      rest = binary(Op::FloorDiv, rest, extent);
    }
    return (rest * index_value(product_of(part_of(x.shape, 2)))) + turned;
  });
}

void import_max_pool(Call& call) {
  const Buffer& x = call.input(0);
  const Pool pool(call);
  const Expr lowest = as_number(number(-kInfinity, x.type));
  Buffer maxima = call.graph.define(x.type, pool.shape(), [&](const Indices& at) {
    return pool.over(Reduction::Max, at, lowest,
                     [&](const Indices& each) { return read(x, each); });
  });
  if (call.graph.has_slopes && is_float(x.type)) {
    // `max` shares its slope at a tie, where PyTorch's pools give all of it to the first.
    const Buffer first = first_maxima(call, pool, maxima);
    maxima = call.graph.define(x.type, pool.shape(), [&](const Indices& at) {
      return pool.over(Reduction::Max, at, lowest, [&](const Indices& each) {
        const Expr is_first = equal(index_value(flat_offset(each, x.shape)), read(first, at));
        return choose(is_first, read(x, each), lowest);
      });
    });
  }
  call.give(maxima);
  call.ignore("storage_order");
  if (call.wants(1)) call.give(positions_of_maxima(call, pool, maxima));
}

/// How many taps of an axis count at one output. Those that hang over the padding never do.
Index counted_taps(const WindowAxis& axis, const Index& place, bool counts_padding) {
  const Index low = counts_padding ? -axis.pad_before : 0;
  const Index end = counts_padding ? axis.input + axis.pad_after : axis.input;
  const Index start = axis.position(place, 0);
  return min(ceil_div(end - start, axis.dilation), axis.taps) -
         max(ceil_div(low - start, axis.dilation), 0);
}

void import_average_pool(Call& call) {
  const Buffer& x = call.input(0);
  const Pool pool(call);
  const bool counts_padding = call.flag("count_include_pad");
  const auto dilates = [](const WindowAxis& axis) { return axis.dilation > 1; };
  if (counts_padding && call.flag("ceil_mode") &&
      std::ranges::any_of(pool.window().axes, dilates)) {
    // ONNX's tests count a dilated window's overhang, though they count no other's.
    fail("count_include_pad with both ceil_mode and dilations is not supported");
  }
  call.give(x.type, pool.shape(), [&](const Indices& at) {
    Expr count = number(1, x.type);
    for (std::size_t axis = 0; axis < pool.window().axes.size(); ++axis) {
      count = count *
              counted(max(counted_taps(pool.window().axes[axis], at[2 + axis], counts_padding), 0),
                      x.type);
    }
    return pool.over(Reduction::Sum, at, 0, [&](const Indices& each) { return read(x, each); }) /
           count;
  });
}

Expr raised(const Expr& x, double power) { return binary(Op::Pow, abs_of(x), power); }

void import_lp_pool(Call& call) {
  const Buffer& x = call.input(0);
  const Pool pool(call);
  const auto power = static_cast<double>(positive(call.integer("p", 2), "p"));
  call.give(x.type, pool.shape(), [&](const Indices& at) {
    const auto term = [&](const Indices& each) { return raised(read(x, each), power); };
    return binary(Op::Pow, pool.over(Reduction::Sum, at, 0, term), 1 / power);
  });
}

Axes spatial_axes(const Call& call) { return axes_from(2, call.input(0).shape.size()); }

void import_global_lp_pool(Call& call) {
  const Buffer& x = call.input(0);
  const auto power = static_cast<double>(positive(call.integer("p", 2), "p"));
  call.give(x.type, reduced_shape(x.shape, spatial_axes(call)), [&](const Indices& at) {
    const auto term = [&](const Indices& each) { return raised(read(x, each), power); };
    return binary(Op::Pow,
                  reduce_over(call.graph, Reduction::Sum, x.shape, spatial_axes(call), at, term),
                  1 / power);
  });
}

}  // namespace

void add_pools(Operators& operators) {
  operators["MaxPool"] = import_max_pool;
  operators["AveragePool"] = import_average_pool;
  operators["LpPool"] = import_lp_pool;
  operators["GlobalLpPool"] = import_global_lp_pool;
  operators["GlobalAveragePool"] = [](Call& call) {
    call.give(converted(call.graph, mean_of(call.graph, call.input(0), spatial_axes(call)),
                        call.input(0).type));
  };
  operators["GlobalMaxPool"] = [](Call& call) {
    const Buffer maxima = reduced(call.graph, Reduction::Max, call.input(0), spatial_axes(call));
    call.give(converted(call.graph, maxima, call.input(0).type));
  };
}

}  // namespace dojo::onnx
