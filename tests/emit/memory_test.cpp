// Every form of load and store, with its outermost active lane beside an unmapped page.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "emit/build_code.h"
#include "emit/kernel.h"
#include "support/array.h"

namespace dojo::emit_test {
namespace {

constexpr int kMostLanes = 16;
constexpr int kTypes = static_cast<int>(Type::F64) + 1;
constexpr std::int64_t kOpenStride = -5;
/// Some repeat, so a scatter must go in lane order.
constexpr std::array<int, kMostLanes> kOffsets{3,  -9, 3,   40, 0, 7, -1, 7,
                                               22, 5,  -30, 11, 2, 3, 8,  9};

struct Form {
  Primitive primitive;
  Type stored;
  int lanes;
  bool is_masked = false;
  /// 0 stands for kOpenStride, which the compiler does not see.
  std::int64_t stride = 1;
  std::optional<Type> offsets;
  /// The compiler sees the mask, which leaves out the last lane.
  bool is_fixed = false;

  bool is_load() const { return primitive <= Primitive::Gather; }

  std::int64_t position(int lane) const {
    return offsets ? kOffsets[lane] : lane * (stride == 0 ? kOpenStride : stride);
  }
};

std::string name(const std::string& stem, Type type) {
  return stem + "." + std::string(type_name(type));
}

void add_scattered_forms(Type stored, int lanes, bool masked, std::vector<Form>& forms) {
  for (const int stride : {-1, 0, 2, 3, 4}) {
    forms.push_back({Primitive::LoadStrided, stored, lanes, masked, stride});
    if (stride <= 0) forms.push_back({Primitive::StoreStrided, stored, lanes, masked, stride});
  }
  for (const Type offsets : {Type::I32, Type::I64}) {
    forms.push_back({Primitive::Gather, stored, lanes, masked, 1, offsets});
    forms.push_back({Primitive::Scatter, stored, lanes, masked, 1, offsets});
  }
}

std::vector<Form> forms_of(Type stored, const Toolchain& toolchain) {
  constexpr std::array kLikeOthers{Type::U8, Type::I16, Type::U16, Type::BF16, Type::I32};
  std::vector<Form> forms{{Primitive::Load, stored, 1}, {Primitive::Store, stored, 1}};
  for (const int lanes : toolchain.vector_lanes()) {
    forms.push_back({Primitive::Stream, stored, lanes});
    forms.push_back({Primitive::Load, stored, lanes, true, 1, std::nullopt, true});
    forms.push_back({Primitive::Store, stored, lanes, true, 1, std::nullopt, true});
    for (const bool masked : {false, true}) {
      forms.push_back({Primitive::Load, stored, lanes, masked});
      forms.push_back({Primitive::Store, stored, lanes, masked});
      if (std::ranges::count(kLikeOthers, stored) == 0)
        add_scattered_forms(stored, lanes, masked, forms);
    }
  }
  return forms;
}

Value mask_for(const Form& form) {
  if (!form.is_fixed) return load(at("mask", Type::Bool), form.lanes);
  return call(Primitive::FirstLanes, {Type::Bool, form.lanes}, {index(form.lanes - 1)});
}

std::vector<unsigned> masks_to_try(const Form& form) {
  if (!form.is_masked) return {0xffff};
  if (form.is_fixed) return {(1U << (form.lanes - 1)) - 1};
  return {0xffff, 0, 1, 0x7, 0x1ff, 0xfffe, 0xfe00, 0x4a56};
}

/// Moves values between `memory` and `values`, which has the compute type.
Statement statement_for(const Form& form) {
  const Type computed = compute_type(form.stored);
  const Value values = at(name("values", form.stored), computed);
  std::vector<Value> operands{at(name("memory", form.stored), form.stored, var("start"))};
  if (form.offsets)
    operands.push_back(load(at(name("offsets", *form.offsets), *form.offsets), form.lanes));
  if (form.stride != 1) operands.push_back(index(form.stride == 0 ? var("stride") : form.stride));
  if (!form.is_load()) operands.push_back(load(values, form.lanes));
  if (form.is_masked) operands.push_back(mask_for(form));
  if (!form.is_load()) return effect(form.primitive, operands);
  return store(values, call(form.primitive, {computed, form.lanes}, operands));
}

code::Function function_for(const std::vector<std::vector<Form>>& forms_by_type) {
  code::Function function;
  function.program.parameters = {parameter("which", Role::Size, Type::I64),
                                 parameter("start", Role::Input, Type::I64),
                                 parameter("stride", Role::Input, Type::I64),
                                 parameter("mask", Role::Input, Type::Bool, {kMostLanes}),
                                 parameter("offsets.i32", Role::Input, Type::I32, {kMostLanes}),
                                 parameter("offsets.i64", Role::Input, Type::I64, {kMostLanes})};
  std::size_t choice = 0;
  for (const std::vector<Form>& forms : forms_by_type) {
    const Type stored = forms.front().stored;
    std::vector<Parameter>& parameters = function.program.parameters;
    parameters.push_back(parameter(name("memory", stored), Role::InOut, stored, {1}));
    parameters.push_back(parameter(name("values", stored), Role::InOut, compute_type(stored), {1}));
    Statements choices;
    for (const Form& form : forms) {
      choices.push_back(when_chosen(choice++, {statement_for(form)}));
    }
    function.body.push_back(apart(choices));
  }
  function.body.push_back(effect(Primitive::Fence));
  return function;
}

/// One page between two that fault.
Array guarded_page(Type type) {
  const std::size_t bytes = sysconf(_SC_PAGESIZE);
  auto* first = static_cast<std::byte*>(
      mmap(nullptr, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(first + bytes, bytes, PROT_READ | PROT_WRITE);
  const auto unmap = [=](std::byte*) { munmap(first, 3 * bytes); };
  return {type, {static_cast<std::int64_t>(bytes) / byte_size(type)}, {first + bytes, unmap}};
}

void fill(const Array& array, std::int64_t seed) {
  for (std::int64_t position = 0; position < array.count(); ++position) {
    const std::int64_t mixed = ((position + seed) * 104729 % 200003) - 100000;
    if (is_float(array.type())) {
      array.set_real(position, std::ldexp(mixed, static_cast<int>(-(position % 9) * 4)));
    } else {
      array.set_integer(position, array.type() == Type::Bool ? mixed & 1 : mixed);
    }
  }
}

void copy_element(const Array& from, std::int64_t source, const Array& to, std::int64_t target) {
  if (is_float(to.type())) {
    to.set_real(target, from.real(source));
  } else {
    to.set_integer(target, from.integer(source));
  }
}

bool same_bytes(const Array& a, const Array& b) {
  return std::memcmp(a.data(), b.data(), a.bytes()) == 0;
}

/// The start that puts the outermost active lane on the page's first or last element.
std::int64_t start_at_edge(const Form& form, unsigned active, bool at_end, std::int64_t count) {
  std::vector<std::int64_t> positions;
  for (int lane = 0; lane < form.lanes; ++lane) {
    if ((active >> lane & 1) != 0) positions.push_back(form.position(lane));
  }
  if (positions.empty()) return at_end ? count + 40 : -80;
  return at_end ? count - 1 - std::ranges::max(positions) : -std::ranges::min(positions);
}

void check(const Kernel& kernel, std::int64_t choice, const Form& form, const Array& memory,
           unsigned active, bool at_end) {
  const Array values(compute_type(form.stored), {form.lanes});
  fill(values, choice + active);
  const Array expected_memory = memory.clone();
  const Array expected_values = values.clone();
  if (form.is_load()) std::memset(expected_values.data(), 0, values.bytes());
  std::int64_t start = start_at_edge(form, active, at_end, memory.count());
  std::array<bool, kMostLanes> mask{};
  for (int lane = 0; lane < form.lanes; ++lane) {
    mask[lane] = (active >> lane & 1) != 0;
    if (!mask[lane]) continue;
    if (form.is_load()) copy_element(memory, start + form.position(lane), expected_values, lane);
    if (!form.is_load()) copy_element(values, lane, expected_memory, start + form.position(lane));
  }
  std::int64_t stride = kOpenStride;
  std::array<int, kMostLanes> narrow = kOffsets;
  std::vector<std::int64_t> wide(kOffsets.begin(), kOffsets.end());
  std::vector<void*> arguments{&start, &stride, mask.data(), narrow.data(), wide.data()};
  const std::size_t slot = arguments.size() + (2 * static_cast<std::size_t>(form.stored));
  arguments.resize(arguments.size() + (std::size_t{2} * kTypes));
  arguments[slot] = memory.data();
  arguments[slot + 1] = values.data();
  ASSERT_EQ(kernel(arguments, {choice}), 0);
  ASSERT_TRUE(same_bytes(values, expected_values) && same_bytes(memory, expected_memory))
      << "primitive " << static_cast<int>(form.primitive) << " on " << form.lanes << " lanes of "
      << type_name(form.stored) << ", stride " << form.stride << ", mask " << active;
}

class Memory : public testing::TestWithParam<Toolchain> {};

TEST_P(Memory, AccessesTouchOnlyTheirActiveLanes) {
  std::vector<std::vector<Form>> forms_by_type(kTypes);
  for (int type = 0; type < kTypes; ++type) {
    forms_by_type[type] = forms_of(static_cast<Type>(type), GetParam());
  }
  const Kernel kernel(function_for(forms_by_type), GetParam());
  std::int64_t choice = 0;
  for (const std::vector<Form>& forms : forms_by_type) {
    const Array memory = guarded_page(forms.front().stored);
    fill(memory, 0);
    for (const Form& form : forms) {
      for (const unsigned active : masks_to_try(form)) {
        check(kernel, choice, form, memory, active, false);
        check(kernel, choice, form, memory, active, true);
      }
      ++choice;
    }
  }
}

TEST_P(Memory, EveryHalfLoadsAndStoresExactly) {
  constexpr std::int64_t kCodes = 1 << 16;
  code::Function function;
  function.program.parameters = {parameter("x", Role::InOut, Type::F16, {kCodes}),
                                 parameter("y", Role::Result, Type::F32, {kCodes})};
  const int lanes = GetParam().vector_lanes().front();
  const Value x = at("x", Type::F16, var("i"));
  const Value y = at("y", Type::F32, var("i"));
  function.body = {
      loop({"i", 0, kCodes, lanes}, {store(y, load(x, lanes)), store(x, load(y, lanes))})};
  const Array codes(Type::F16, {kCodes});
  const Array values(Type::F32, {kCodes});
  for (std::int64_t code = 0; code < kCodes; ++code) {
    reinterpret_cast<std::uint16_t*>(codes.data())[code] = static_cast<std::uint16_t>(code);
  }
  const Array before = codes.clone();
  ASSERT_EQ(Kernel(function, GetParam())({codes.data(), values.data()}), 0);
  for (std::int64_t code = 0; code < kCodes; ++code) {
    for (const double got : {values.real(code), codes.real(code)}) {
      ASSERT_TRUE(std::isnan(before.real(code)) ? std::isnan(got) : got == before.real(code))
          << code;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Memory, testing::ValuesIn(toolchains()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace dojo::emit_test
