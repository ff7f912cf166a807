// Small codes as a stream of bits. Groups of them are numbers in some radix, and follow one another
// with their lowest bits first.
#include <bit>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

struct Code {
  std::int64_t radix = 0;
  /// The worth of each digit of a group.
  Buffer worths;
  std::int64_t digits = 1;
  std::int64_t bits = 0;
};

Code code_of(Call& call) {
  Code code;
  if (call.has_attribute("bits")) {
    code.radix = std::int64_t{1} << std::clamp<std::int64_t>(call.integer("bits"), 0, 9);
  } else {
    code.radix = call.integer("radix");
    code.digits = positive(call.integer("group_size"), "group_size");
  }
  if (code.radix < 2 || code.radix > 256) fail("a code must have from 2 to 256 values");
  const Array worths(Type::I64, {code.digits});
  std::int64_t worth = 1;
  for (std::int64_t digit = 0; digit < code.digits; ++digit) {
    worths.set_integer(digit, worth);
    if (__builtin_mul_overflow(worth, code.radix, &worth)) fail("a group needs over 63 bits");
  }
  code.worths = call.graph.add_stored(worths);
  code.bits = std::bit_width(static_cast<std::uint64_t>(worth - 1));
  return code;
}

std::int64_t bits_in_word(Type type) {
  if (type != Type::U8 && type != Type::U32)
    fail("its words are {}, not u8 or u32", type_name(type));
  return 8 * byte_size(type);
}

/// The same stream of bits in pieces of another width. Beyond its end there are zeros.
Buffer recut(Graph& graph, const Buffer& x, std::size_t axis, std::int64_t from, std::int64_t to,
             const Index& count) {
  const std::vector<Range> bits = graph.new_ranges({to});
  return graph.define(Type::I64, replaced(x.shape, axis, count), [&](const Indices& at) {
    const Index position = (at[axis] * to) + index_of(bits.front());
    const Index piece = floor_div(position, Index(from));
    const Expr whole = cast(Type::I64, read(x, replaced(at, axis, piece)));
    const Expr bit =
        binary(Op::BitAnd,
               binary(Op::ShiftRight, whole, index_value(floor_mod(position, Index(from)))), 1);
    const Expr placed = binary(Op::ShiftLeft, bit, index_value(index_of(bits.front())));
    return reduce(Reduction::Sum, bits, choose(below(piece, x.shape[axis]), placed, 0));
  });
}

void import_pack(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.input(0);
  const std::size_t axis = axis_at(call.integer("axis", -1), x.shape.size());
  const Code code = code_of(call);
  const Index count = ceil_div(x.shape[axis], code.digits);
  const std::vector<Range> digits = graph.new_ranges({code.digits});
  const Buffer groups =
      graph.define(Type::I64, replaced(x.shape, axis, count), [&](const Indices& at) {
        const Index position = (at[axis] * code.digits) + index_of(digits.front());
        const Expr term = cast(Type::I64, read(x, replaced(at, axis, position))) *
                          read(code.worths, indices_of(digits));
        return reduce(Reduction::Sum, digits, choose(below(position, x.shape[axis]), term, 0));
      });
  const Type type = type_numbered(call.integer("output_type", number_of_type(Type::U8)));
  const std::int64_t word = bits_in_word(type);
  const Buffer words =
      recut(graph, groups, axis, code.bits, word, ceil_div(count * code.bits, word));
  call.give(converted(graph, words, type));
}

void import_unpack(Call& call) {
  const Buffer& x = call.input(0);
  const std::size_t axis = axis_at(call.integer("axis", -1), x.shape.size());
  const Code code = code_of(call);
  const Index length = call.size_in(1);
  const Index count = ceil_div(length, code.digits);
  const std::int64_t word = bits_in_word(x.type);
  unify(call.graph, x.shape[axis], ceil_div(count * code.bits, word));
  const Buffer groups = recut(call.graph, x, axis, word, code.bits, count);
  call.give(Type::U8, replaced(x.shape, axis, length), [&](const Indices& at) {
    const Expr group = read(groups, replaced(at, axis, floor_div(at[axis], Index(code.digits))));
    const Expr worth = read(code.worths, {floor_mod(at[axis], Index(code.digits))});
    return binary(Op::Mod, binary(Op::FloorDiv, group, worth), index_value(code.radix));
  });
}

}  // namespace

void add_packing(Operators& operators) {
  operators["Pack"] = import_pack;
  operators["Unpack"] = import_unpack;
}

}  // namespace dojo::onnx
