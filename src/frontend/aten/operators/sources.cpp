// Operators that make a tensor from numbers.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

void give_filled(Call& call, const Expr& value) {
  call.ignore({"self", "size", "stride", "physical_layout"});
  call.give([&](const Indices&) { return cast(call.type(), value); });
}

void import_arange(Call& call) {
  call.ignore({"end", "length", "requires_grad"});
  const Type exact = is_float(call.type()) ? Type::F64 : Type::I64;
  const Expr start = call.has("start") ? call.element("start", exact) : number(0, exact);
  const Expr step = call.has("step") ? call.element("step", exact) : number(1, exact);
  call.give([&](const Indices& at) { return start + (counted(at.front(), exact) * step); });
}

/// Every bit of the result depends on every bit of `x`. The constants are Chris Wellons's.
Expr mixed(Expr x) {
  const auto folded = [](const Expr& value, int shift) {
    return binary(Op::BitXor, value, binary(Op::ShiftRight, value, shift));
  };
  x = folded(x, 16) * 0x7feb352d;
  x = folded(x, 15) * 0x846ca68b;
  return folded(x, 16);
}

/// Numbers from 0 to 1, each a function of a key and its own position. So they are the same on any
/// number of threads, and need not be stored. _torch/random.py says the same in PyTorch.
void import_uniform(Call& call) {
  call.ignore({"size"});
  const Buffer& key = call.tensor("key");
  call.give([&](const Indices& at) {
    const auto half = [&](std::int64_t which) { return cast(Type::U32, read(key, {which})); };
    const Expr counter = counted(flat_offset(at, call.shape()), Type::U32);
    const Expr bits = mixed(mixed(binary(Op::BitXor, counter, half(0))) + half(1));
    return cast(Type::F32, cast(Type::I32, binary(Op::ShiftRight, bits, 8))) * 0x1p-24;
  });
}

}  // namespace

void add_sources(Operators& operators) {
  const std::map<const char*, const char*> fills{{"full", "fill_value"},
                                                 {"full_like", "fill_value"},
                                                 {"new_full", "fill_value"},
                                                 {"fill", "value"},
                                                 {"scalar_tensor", "s"}};
  for (const auto& [name, value] : fills) {
    operators[name] = [value = value](Call& call) {
      give_filled(call, call.element(value, call.type()));
    };
  }
  for (const char* name : {"zeros", "zeros_like", "new_zeros", "empty", "empty_like", "new_empty",
                           "empty_strided", "new_empty_strided", "empty_permuted"}) {
    operators[name] = [](Call& call) { give_filled(call, number(0, call.type())); };
  }
  for (const char* name : {"ones", "ones_like", "new_ones"}) {
    operators[name] = [](Call& call) { give_filled(call, number(1, call.type())); };
  }
  operators["arange"] = operators["iota"] = import_arange;
  operators["counter_uniform"] = import_uniform;
}

}  // namespace dojo::aten
