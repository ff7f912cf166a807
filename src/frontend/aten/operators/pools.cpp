// Pools over the last two or three axes, and their gradients.
#include "core/graph/windows.h"
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

class Pool {
 public:
  Pool(Call& call, std::size_t rank, const Indices& pooled)
      : call_(call), x_(call.tensor("self")), leading_(x_.shape.size() - rank) {
    call.ignore({"ceil_mode"});
    const Numbers taps = call.integers("kernel_size", rank);
    const Numbers strides = call.integers("stride").empty() ? taps : call.integers("stride", rank);
    const Numbers pads = call.integers("padding", rank);
    const Numbers dilations =
        call.has("dilation") ? call.integers("dilation", rank) : Numbers(rank, 1);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      window_.axes.push_back({x_.shape[leading_ + axis], taps[axis], strides[axis], dilations[axis],
                              pads[axis], pads[axis], pooled.at(leading_ + axis)});
    }
    terms_ = call.graph.new_ranges(window_.taps());
  }

  void give_maxima() {
    const Buffer maxima = call_.graph.define(x_.type, call_.shape(), [&](const Indices& at) {
      return over(Reduction::Max, at, number(-kInfinity, x_.type),
                  [&](const Indices& each) { return read(x_, each); });
    });
    call_.give(maxima);
    call_.give([&](const Indices& at) { return position_of(read(maxima, at), at); }, 1);
  }

  void give_averages() {
    const Buffer divisors = counts();
    call_.give([&](const Indices& at) {
      const Expr total =
          over(Reduction::Sum, at, 0, [&](const Indices& each) { return read(x_, each); });
      const Expr count = cast(total.type(), read_broadcast(divisors, at));
      return truncated_quotient(total, count);
    });
  }

  void give_slopes_of_averages(const Buffer& seeds) {
    const Buffer shares =
        elementwise(call_.graph, compute_type(seeds.type), {seeds, counts()},
                    [](const Exprs& x) { return x[0] / cast(x[0].type(), x[1]); });
    call_.give([&](const Indices& at) {
      Indices source = part_of(at, 0, leading_);
      Expr exists = truth(true);
      for (std::size_t number = 0; number < terms_.size(); ++number) {
        WindowAxis backwards = window_.axes[number];
        backwards.input = backwards.output;
        const auto [position, is_there] =
            source_of(backwards, at[leading_ + number], index_of(terms_[number]));
        source.push_back(position);
        exists = both(exists, is_there);
      }
      return reduce(Reduction::Sum, terms_, choose(exists, read(shares, source), 0));
    });
  }

  /// An element has the seeds of those of its windows whose maximum it was.
  void give_slopes_of_maxima(const Buffer& seeds, const Buffer& positions) {
    Indices overlaps;
    for (const WindowAxis& axis : window_.axes) {
      overlaps.push_back(ceil_div(axis.span(), axis.stride));
    }
    const std::vector<Range> terms = call_.graph.new_ranges(overlaps);
    call_.give([&](const Indices& at) {
      Indices source = part_of(at, 0, leading_);
      Expr exists = truth(true);
      for (std::size_t number = 0; number < terms.size(); ++number) {
        const WindowAxis& axis = window_.axes[number];
        const Index last = floor_div(at[leading_ + number] + axis.pad_before, Index(axis.stride));
        source.push_back(last - index_of(terms[number]));
        exists = both(exists, within(source.back(), axis.output));
      }
      const Index own = flat_offset(part_of(at, leading_), part_of(x_.shape, leading_));
      const Expr is_top = equal(cast(Type::I32, read(positions, source)), counted(own, Type::I32));
      return reduce(Reduction::Sum, terms,
                    choose(exists, choose(is_top, read(seeds, source), 0), 0));
    });
  }

 private:
  Expr over(Reduction reduction, const Indices& at, const Operand& outside,
            const ElementRule& term) const {
    const Indices positions = window_.positions(part_of(at, leading_), indices_of(terms_));
    const Expr inside = term(joined(part_of(at, 0, leading_), positions));
    return reduce(reduction, terms_, choose(window_.is_inside(positions), inside, outside));
  }

  /// Within its plane. PyTorch takes the first of equal numbers, but the last NaN.
  Expr position_of(const Expr& top, const Indices& at) const {
    const Indices plane = part_of(x_.shape, leading_);
    const Expr none = counted(product_of(plane), Type::I32);
    const Expr least = over(Reduction::Min, at, none, [&](const Indices& each) {
      const Expr value = read(x_, each);
      const Expr position = counted(flat_offset(part_of(each, leading_), plane), Type::I32);
      return choose(equal(value, value), choose(equal(value, top), position, none), -1 - position);
    });
    return maximum(least, -1 - least);
  }

  /// What each window's total is divided by.
  Buffer counts() {
    const bool counts_padding = call_.flag("count_include_pad");
    return call_.graph.define(Type::I64, window_.outputs(), [&](const Indices& at) {
      if (call_.has("divisor_override")) return index_value(call_.size("divisor_override"));
      Index count = 1;
      for (std::size_t number = 0; number < at.size(); ++number) {
        const WindowAxis& axis = window_.axes[number];
        const Index start = axis.position(at[number], 0);
        const Index margin = counts_padding ? axis.pad_before : 0;
        count = count * (min(start + axis.taps, axis.input + margin) - max(start, -margin));
      }
      return index_value(count);
    });
  }

  Call& call_;
  const Buffer& x_;
  std::size_t leading_;
  Window window_;
  std::vector<Range> terms_;
};

}  // namespace

void add_pools(Operators& operators) {
  for (const std::size_t rank : {2, 3}) {
    const std::string maxima = fmt::format("max_pool{}d_with_indices", rank);
    const std::string averages = fmt::format("avg_pool{}d", rank);
    operators[maxima] = [rank](Call& call) { Pool(call, rank, call.shape()).give_maxima(); };
    operators[maxima + "_backward"] = [rank](Call& call) {
      const Buffer& seeds = call.tensor("grad_output");
      Pool(call, rank, seeds.shape).give_slopes_of_maxima(seeds, call.tensor("indices"));
    };
    operators[averages] = [rank](Call& call) { Pool(call, rank, call.shape()).give_averages(); };
    operators[averages + "_backward"] = [rank](Call& call) {
      const Buffer& seeds = call.tensor("grad_output");
      Pool(call, rank, seeds.shape).give_slopes_of_averages(seeds);
    };
  }
}

}  // namespace dojo::aten
