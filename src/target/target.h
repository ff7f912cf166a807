#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

/// Which spelling of masks, FMA, gathers and streaming stores the emitted C uses.
enum class InstructionSet : std::uint8_t { Portable, Sse2, Avx2, Avx512 };

/// A machine, as data. The expert and the emitter know nothing else about it.
struct Target {
  std::string name;
  InstructionSet instructions = InstructionSet::Portable;
  int vector_bytes = 16;
  int vector_registers = 16;
  bool has_fma = false;
  /// A load or store of some lanes costs about as much as one of all.
  bool has_cheap_masks = false;
  bool has_streaming_stores = false;
  int cache_line_bytes = 64;
  /// Data caches: the first two are one core's, the third is shared.
  std::int64_t l1_bytes = std::int64_t{32} << 10;
  std::int64_t l2_bytes = std::int64_t{256} << 10;
  std::int64_t l3_bytes = std::int64_t{8} << 20;
  /// The most threads that a library may use.
  int threads = 1;
  std::vector<std::string> compiler_flags;
};

/// `host`, `x86-64`, `avx2`, `avx512` or `portable`, with a thread for each usable core.
/// Fails on any other name.
Target target_named(std::string_view name);

/// Whether this processor has the target's instructions.
bool runs_on_host(const Target& target);

/// The cores that this process may use, given its affinity and its control group's quota.
int usable_cores();

}  // namespace dojo
