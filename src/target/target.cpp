#include "target/target.h"

#include "support/error.h"
#include "target/host.h"

namespace dojo {
namespace {

Target portable() { return {.name = "portable"}; }

Target sse2() {
  return {.name = "x86-64",
          .instructions = InstructionSet::Sse2,
          .has_streaming_stores = true,
          .compiler_flags = {"-msse2", "-mtune=generic"}};
}

Target avx2() {
  return {.name = "avx2",
          .instructions = InstructionSet::Avx2,
          .vector_bytes = 32,
          .has_fma = true,
          .has_streaming_stores = true,
          .compiler_flags = {"-mavx2", "-mfma", "-mf16c", "-mtune=haswell"}};
}

Target avx512() {
  return {.name = "avx512",
          .instructions = InstructionSet::Avx512,
          .vector_bytes = 64,
          .vector_registers = 32,
          .has_fma = true,
          .has_cheap_masks = true,
          .has_streaming_stores = true,
          .l2_bytes = std::int64_t{1} << 20,
          .l3_bytes = std::int64_t{16} << 20,
          .compiler_flags = {"-mavx2", "-mfma", "-mf16c", "-mavx512f", "-mavx512vl", "-mavx512bw",
                             "-mavx512dq", "-mtune=skylake-avx512", "-mprefer-vector-width=512"}};
}

Target target_for(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::Portable: return portable();
    case InstructionSet::Sse2: return sse2();
    case InstructionSet::Avx2: return avx2();
    case InstructionSet::Avx512: return avx512();
  }
  internal_error("unknown instruction set");
}

Target probe_host() {
  Target target = target_for(host_instructions());
  target.name = "host";
  target.l1_bytes = host_cache_bytes(1).value_or(target.l1_bytes);
  target.l2_bytes = host_cache_bytes(2).value_or(target.l2_bytes);
  target.l3_bytes = host_cache_bytes(3).value_or(target.l3_bytes);
  return target;
}

}  // namespace

Target target_named(std::string_view name) {
  static const std::vector<Target> kTargets{probe_host(), sse2(), avx2(), avx512(), portable()};
  for (Target target : kTargets) {
    if (target.name != name) continue;
    target.threads = usable_cores();
    return target;
  }
  fail("unknown target '{}'; the targets are host, x86-64, avx2, avx512 and portable", name);
}

// Each instruction set includes those listed before it.
bool runs_on_host(const Target& target) { return target.instructions <= host_instructions(); }

}  // namespace dojo
