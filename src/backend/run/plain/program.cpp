#include "backend/run/plain/program.h"

#include <cfenv>
#include <cstring>
#include <set>

#include "backend/run/compile.h"
#include "backend/run/plain/printer.h"
#include "core/interpreter/scalar.h"
#include "support/half.h"

namespace dojo::plain {
namespace {

using HalfTable = std::array<float, 1 << 16>;

HalfTable table_of(float (*decode)(std::uint16_t)) {
  HalfTable table{};
  for (std::size_t bits = 0; bits < table.size(); ++bits) {
    table[bits] = decode(static_cast<std::uint16_t>(bits));
  }
  return table;
}

/// The temporaries of one run. Each is poisoned at its first use, and not at each trip of a loop.
struct Pool {
  std::map<int, Array>& arrays;
  int poison = 0;
  std::set<int> poisoned;
};

void* reserve_slot(void* opaque, int slot, std::int64_t bytes) {
  Pool& pool = *static_cast<Pool*>(opaque);
  Array& array = pool.arrays[slot];
  if (array.data() == nullptr || array.count() < bytes) {
    pool.poisoned.erase(slot);
    try {
      array = Array();
      array = Array(Type::U8, {std::max<std::int64_t>(bytes, 1)});
    } catch (const Error&) {
      return nullptr;  // An exception must not pass through C.
    }
  }
  if (pool.poisoned.insert(slot).second) std::memset(array.data(), pool.poison, array.bytes());
  return array.data();
}

PlainHost host_with_operations() {
  static const HalfTable kFromF16 = table_of(from_f16);
  static const HalfTable kFromBf16 = table_of(from_bf16);
  PlainHost host{};
  host.reserve = reserve_slot;
  host.apply_integer = [](int op, int type, std::int64_t a, std::int64_t b) {
    return apply_integer(static_cast<Op>(op), static_cast<Type>(type), a, b);
  };
  host.apply_real = [](int op, int type, double a, double b) {
    return apply_real(static_cast<Op>(op), static_cast<Type>(type), a, b);
  };
  host.saturate = [](double value, int type) {
    return saturate_integer(value, static_cast<Type>(type));
  };
  host.to_f16 = to_f16;
  host.to_bf16 = to_bf16;
  host.from_f16 = kFromF16.data();
  host.from_bf16 = kFromBf16.data();
  return host;
}

}  // namespace

PlainProgram::Entry PlainProgram::compiled(bool is_noisy) {
  Entry& entry = entries_[is_noisy ? 1 : 0];
  if (entry != nullptr) return entry;
  Target target = is_long_ ? target_named("host") : build_time_target();
  target.threads = 1;
  const std::string text = print_c(program_);
  // Much text that does little work takes longer to optimise than to run.
  constexpr std::size_t kMostOptimisedText = 64 << 10;
  const char* const brief_level = text.size() > kMostOptimisedText ? "-O0" : "-O1";
  const std::vector<std::string> flags{is_noisy ? "-DNOISY=1" : "-DNOISY=0", "-fwrapv", "-w",
                                       is_long_ ? "-O2" : brief_level,
                                       is_long_ ? "-fopenmp-simd" : "-fno-openmp-simd"};
  const Binary binary = compile_c(find_compiler(), {"", text}, "plain", target, flags);
  code_.emplace_back(SharedObject::copy_of(binary.bytes)).find("plain_run", entry);
  return entry;
}

RunResult PlainProgram::run(const Arguments& arguments, const Noise& noise,
                            std::int64_t most_steps) {
  const bool is_noisy = noise.amplitude != 0;
  const Entry entry = compiled(is_noisy);
  std::vector<void*> arrays;
  for (const Parameter& parameter : program_.parameters) {
    if (parameter.role == Role::Size) continue;
    arrays.push_back(arguments.arrays.at(parameter.buffer.name).data());
  }
  std::vector<std::int64_t> sizes;
  for (const std::string& name : program_.all_sizes()) {
    sizes.push_back(arguments.sizes.at(name));
  }
  RunResult result;
  result.branches.resize(branch_count(program_));

  PlainHost host = host_with_operations();
  host.arrays = arrays.data();
  host.sizes = sizes.data();
  host.branches = result.branches.data();
  host.amplitude = noise.amplitude;
  host.seed = noise.seed;
  host.fill = is_noisy ? 0 : 0xFF;
  host.most_steps = most_steps;
  host.longest = &result.steps;
  Pool pool{temporaries_, host.fill};
  host.pool = &pool;

  std::feclearexcept(FE_ALL_EXCEPT);
  const int status = entry(&host);
  result.overflowed = std::fetestexcept(FE_OVERFLOW) != 0;
  result.underflowed = std::fetestexcept(FE_UNDERFLOW) != 0;
  result.left_its_domain = std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) != 0;
  if (status == kPlainOutOfMemory) fail("not enough memory to check the library");
  result.finished = status == kPlainDone;
  return result;
}

}  // namespace dojo::plain
