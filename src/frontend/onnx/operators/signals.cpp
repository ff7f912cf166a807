// Fourier transforms, and the windows that go with them.
#include <numbers>
#include <numeric>

#include "frontend/onnx/library.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

struct Transform {
  std::size_t axis = 0;
  Index length;
  bool is_inverse = false;
  /// The spectrum holds only the frequencies up to half the length.
  bool is_one_sided = false;

  bool gives_reals() const { return is_inverse && is_one_sided; }
  Index half() const { return floor_div(length, Index(2)) + 1; }
  Index inputs(const Buffer& x) const {
    return min(x.shape[axis], gives_reals() ? half() : length);
  }
  Index outputs() const { return is_one_sided && !is_inverse ? half() : length; }
  Indices result_shape(const Buffer& x) const {
    return replaced(replaced(x.shape, axis, outputs()), x.shape.size() - 1, gives_reals() ? 1 : 2);
  }
  /// Each frequency but the first and the middle one also stands for its mirror image.
  Expr weighted(const Expr& value, const Index& frequency) const {
    if (!gives_reals()) return value;
    return choose(same(floor_mod(frequency * 2, length), 0), value, value * 2);
  }
};

/// Up to this length, a product with a table of the basis is quicker than an FFT.
constexpr std::int64_t kLongestTable = 32;

Buffer transform_by_table(Graph& graph, const Buffer& x, const Transform& transform) {
  const Index parts = x.shape.back();
  const Index& length = transform.length;
  const Index inputs = transform.inputs(x);
  const Index outputs = transform.outputs();
  const Index output_parts = transform.result_shape(x).back();
  const Buffer basis = graph.define(
      compute_type(x.type), {inputs, parts, outputs, output_parts}, [&](const Indices& at) {
        const Expr turns =
            counted(floor_mod(at[0] * at[2], length), Type::F64) / counted(length, Type::F64);
        const Expr angle =
            turns * (transform.is_inverse ? 2 * std::numbers::pi : -2 * std::numbers::pi);
        Expr value = choose(same(at[1], at[3]), unary(Op::Cos, angle),
                            unary(Op::Sin, angle) * counted(at[3] - at[1], Type::F64));
        value = transform.weighted(value, at[0]);
        return transform.is_inverse ? value / counted(length, Type::F64) : value;
      });
  const std::vector<Range> terms = graph.new_ranges({inputs, parts});
  const std::size_t last = x.shape.size() - 1;
  return graph.define(x.type, transform.result_shape(x), [&](const Indices& at) {
    const Indices term = indices_of(terms);
    const Expr value = read(x, replaced(replaced(at, transform.axis, term[0]), last, term[1]));
    return reduce(Reduction::Sum, terms,
                  value * read(basis, joined(term, {at[transform.axis], at[last]})));
  });
}

Buffer transform_rows(Graph& graph, const Buffer& rows, bool is_inverse) {
  const Declared signals{complex_type(rows.type), part_of(rows.shape, 0, 2)};
  return call_library(graph, is_inverse ? "ifft" : "fft", rows, signals, signals);
}

Buffer transform_by_fft(Graph& graph, const Buffer& x, const Transform& transform) {
  const auto others = [&](const Indices& all) {
    return without(part_of(all, 0, all.size() - 1), transform.axis);
  };
  const Indices batch = others(x.shape);
  const Indices shape = joined(batch, {transform.length, 2});
  const Buffer signals = graph.define(compute_type(x.type), shape, [&](const Indices& at) {
    const Index& position = at[batch.size()];
    Indices source = joined(part_of(at, 0, batch.size()), {at.back()});
    source.insert(source.begin() + static_cast<std::ptrdiff_t>(transform.axis), position);
    const Expr is_given =
        operate(Op::And, {below(position, transform.inputs(x)), below(at.back(), x.shape.back())});
    const Expr value = transform.weighted(read(x, source), position);
    return choose(is_given, value, real_constant(0, value.type()));
  });
  const Index count = std::accumulate(batch.begin(), batch.end(), Index(1), std::multiplies());
  const Buffer rows = graph.reshape(signals, {count, transform.length, 2});
  const Buffer spectra = graph.reshape(transform_rows(graph, rows, transform.is_inverse), shape);
  return graph.define(x.type, transform.result_shape(x), [&](const Indices& at) {
    return read(spectra, joined(others(at), {at[transform.axis], at.back()}));
  });
}

/// The last dimension of `x` holds a real part, and may hold an imaginary one.
Buffer fourier_transform(Graph& graph, const Buffer& x, const Transform& transform) {
  const Index parts = x.shape.back();
  if (transform.axis + 1 == x.shape.size() || (parts != 1 && parts != 2)) {
    fail("it cannot transform axis {} of {}", transform.axis, shape_text(x.shape));
  }
  const bool is_short = transform.length.as_constant().value_or(INT64_MAX) <= kLongestTable;
  return (is_short ? transform_by_table : transform_by_fft)(graph, x, transform);
}

void import_dft(Call& call) {
  const Buffer& x = call.input(0);
  const std::int64_t written =
      call.has(2) ? call.integer_in(2) : call.integer("axis", call.opset >= 20 ? -2 : 1);
  Transform transform{axis_at(written, x.shape.size()), 0, call.flag("inverse"),
                      call.flag("onesided")};
  const Index given = x.shape[transform.axis];
  const bool is_half = transform.is_inverse && transform.is_one_sided;
  transform.length = call.has(1) ? call.size_in(1) : is_half ? (given - 1) * 2 : given;
  call.give(fourier_transform(call.graph, x, transform));
}

void import_stft(Call& call) {
  const Buffer& x = call.input(0, 3);
  const Index step = positive(call.integer_in(1), "frame_step");
  const Index length = call.has(3)   ? call.size_in(3)
                       : call.has(2) ? call.input(2, 1).shape[0]
                                     : x.shape[1];
  if (call.has(2)) require_shape(call.graph, call.input(2), {length});
  const Indices shape{x.shape[0], floor_div(x.shape[1] - length, step) + 1, length, x.shape[2]};
  const Buffer frames = call.graph.define(x.type, shape, [&](const Indices& at) {
    const Expr sample = read(x, {at[0], (at[1] * step) + at[2], at[3]});
    return call.has(2) ? sample * read(call.input(2), {at[2]}) : sample;
  });
  call.give(fourier_transform(call.graph, frames, {2, length, false, call.flag("onesided", true)}));
}

/// `a - b * cos(t) + c * cos(2 * t)`, over one turn.
void import_cosine_window(Call& call, double a, double b, double c) {
  const Index length = call.size_in(0);
  const Index period = call.flag("periodic", true) ? length : length - 1;
  call.give(type_numbered(call.integer("output_datatype", 1)), {length}, [&](const Indices& at) {
    const Expr angle =
        counted(at[0], Type::F64) * (2 * std::numbers::pi) / counted(period, Type::F64);
    return a - (b * unary(Op::Cos, angle)) + (c * unary(Op::Cos, angle * 2));
  });
}

}  // namespace

void add_signals(Operators& operators) {
  operators["DFT"] = import_dft;
  operators["STFT"] = import_stft;
  operators["HannWindow"] = [](Call& call) { import_cosine_window(call, 0.5, 0.5, 0); };
  operators["HammingWindow"] = [](Call& call) {
    const double usual = call.opset >= 29 ? 0.54 : 25.0 / 46;
    import_cosine_window(call, call.real("alpha", usual), call.real("beta", 1 - usual), 0);
  };
  operators["BlackmanWindow"] = [](Call& call) { import_cosine_window(call, 0.42, 0.5, 0.08); };
}

}  // namespace dojo::onnx
