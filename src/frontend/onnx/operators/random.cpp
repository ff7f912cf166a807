// Random operators. Each element is a hash of its position, its node and the call's seed, so the
// numbers do not depend on the schedule or on the threads.
#include <bit>
#include <cmath>
#include <numbers>

#include "core/ir/implicit.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

Expr word(std::uint64_t bits) {
  return integer_constant(static_cast<std::int64_t>(bits), Type::I64);
}

/// Bits `first` to `first + count`, as a number that is not negative.
Expr bits_of(const Expr& x, int first, int count) {
  return binary(Op::BitAnd, binary(Op::ShiftRight, x, first),
                word((std::uint64_t{1} << count) - 1));
}

Expr folded(const Expr& x, int shift) {
  return binary(Op::BitXor, x, bits_of(x, shift, 64 - shift));
}

/// SplitMix64's, after Steele, Lea and Flood.
Expr hashed(const Expr& key, const Expr& counter) {
  Expr x = binary(Op::BitXor, key, counter) * word(0x9E3779B97F4A7C15);
  x = folded(x, 30) * word(0xBF58476D1CE4E5B9);
  x = folded(x, 27) * word(0x94D049BB133111EB);
  return folded(x, 31);
}

Buffer key_of(Call& call) {
  Graph& graph = call.graph;
  Exprs parts;
  if (call.has_attribute("seed")) {
    const bool is_real = !call.reals("seed").empty();
    parts = {
        word(is_real ? std::bit_cast<std::uint64_t>(call.real("seed")) : call.integer("seed"))};
  } else {
    const Buffer marker = graph.add_given(Type::I64, {});
    parts = {index_value(graph.implicit_size(kRandomSeed)), word(graph.node(marker.name).serial)};
  }
  if (graph.trip) parts.push_back(read(*graph.trip));
  Buffer key = graph.define(Type::I64, {}, [](const Indices&) { return word(0x243F6A8885A308D3); });
  for (const Expr& part : parts) {
    key = graph.define(Type::I64, {}, [&](const Indices&) { return hashed(read(key), part); });
  }
  return key;
}

Buffer random_words(Call& call, const Indices& shape) {
  const Buffer key = key_of(call);
  return call.graph.define(Type::I64, shape, [&](const Indices& at) {
    return hashed(read(key), index_value(flat_offset(at, shape)));
  });
}

/// From 0 up to but not including 1, in steps that the type holds exactly.
Expr fraction_from(const Expr& bits, int first, int count, Type type) {
  return cast(type, bits_of(bits, first, count)) * std::ldexp(1.0, -count);
}

Buffer random_fractions(Call& call, Type type, const Indices& shape) {
  if (!is_float(type)) fail("it takes floats, not {}", type_name(type));
  return elementwise(call.graph, type, {random_words(call, shape)}, [&](const Exprs& bits) {
    return fraction_from(bits[0], 0, type == Type::F64 ? 53 : 24, type);
  });
}

/// By Box and Muller's transform.
Buffer random_normal(Call& call, Type type, const Indices& shape) {
  const Type wide = compute_type(type);
  const int digits = wide == Type::F64 ? 32 : 24;
  const double mean = call.real("mean", 0);
  const double scale = call.real("scale", 1);
  return elementwise(call.graph, type, {random_words(call, shape)}, [&](const Exprs& bits) {
    const Expr radius =
        unary(Op::Sqrt, -2 * unary(Op::Log, 1 - fraction_from(bits[0], 0, digits, wide)));
    const Expr angle = 2 * std::numbers::pi * fraction_from(bits[0], 32, digits, wide);
    return mean + (scale * radius * unary(Op::Cos, angle));
  });
}

Buffer random_uniform(Call& call, Type type, const Indices& shape) {
  const double low = call.real("low", 0);
  const double high = call.real("high", 1);
  return elementwise(call.graph, type, {random_fractions(call, compute_type(type), shape)},
                     [&](const Exprs& share) { return low + ((high - low) * share[0]); });
}

Type result_type(Call& call, Type usual) {
  return call.has_attribute("dtype") ? type_numbered(call.integer("dtype")) : usual;
}

void add_distribution(Operators& operators, const std::string& name,
                      Buffer (*draw)(Call&, Type, const Indices&)) {
  const auto give = [draw](Call& call, Type type, const Indices& shape) {
    if (!is_float(type)) fail("it cannot draw {}", type_name(type));
    call.give(draw(call, type, shape));
  };
  operators[name] = [give](Call& call) {
    const Numbers shape = call.integers("shape");
    give(call, result_type(call, Type::F32), {shape.begin(), shape.end()});
  };
  operators[name + "Like"] = [give](Call& call) {
    give(call, result_type(call, call.input(0).type), call.input(0).shape);
  };
}

void import_bernoulli(Call& call) {
  const Buffer& chances = call.input(0);
  const Buffer shares = random_fractions(call, compute_type(chances.type), chances.shape);
  call.give(elementwise(call.graph, result_type(call, chances.type), {shares, chances},
                        [](const Exprs& each) { return less(each[0], each[1]); }));
}

/// The largest of the scores with Gumbel's noise.
void import_multinomial(Call& call) {
  const Buffer& scores = call.input(0, 2);
  const Indices shape{scores.shape[0], positive(call.integer("sample_size", 1), "sample_size")};
  const Buffer shares = random_fractions(call, Type::F64, joined(shape, {scores.shape[1]}));
  const std::vector<Range> classes = call.graph.new_ranges({scores.shape[1]});
  call.give(result_type(call, Type::I32), shape, [&](const Indices& at) {
    const Index each = index_of(classes.front());
    const Expr noise = -unary(Op::Log, -unary(Op::Log, read(shares, joined(at, {each}))));
    return reduce(Reduction::ArgMax, classes, cast(Type::F64, read(scores, {at[0], each})) + noise);
  });
}

}  // namespace

void add_random(Operators& operators) {
  add_distribution(operators, "RandomNormal", random_normal);
  add_distribution(operators, "RandomUniform", random_uniform);
  operators["Bernoulli"] = import_bernoulli;
  operators["Multinomial"] = import_multinomial;
}

}  // namespace dojo::onnx
