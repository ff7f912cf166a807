#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/target/costs.h"
#include "core/target/extensions.h"
#include "core/target/features.h"

namespace dojo {

/// A machine, as data. The expert and the emitter know nothing else about it.
struct Target {
  std::string name;
  InstructionSet instructions;
  Extensions extensions;
  int vector_bytes = 16;
  int vector_registers = 16;
  bool has_fma = false;
  /// A load or store of some lanes costs about as much as one of all.
  bool has_cheap_masks = false;
  bool has_streaming_stores = false;
  /// How many vector operations, and how many loads, a core starts in one cycle.
  int operations_per_cycle = 2;
  int loads_per_cycle = 2;
  Costs costs;
  int cache_line_bytes = 64;
  /// Data caches: the first two are one core's, the third is shared.
  std::int64_t l1_bytes = std::int64_t{32} << 10;
  std::int64_t l2_bytes = std::int64_t{256} << 10;
  std::int64_t l3_bytes = std::int64_t{8} << 20;
  /// Of a GPU: its multiprocessors, and the threads and shared memory that one block may have.
  int multiprocessors = 108;
  int block_threads = 256;
  std::int64_t shared_bytes = std::int64_t{32} << 10;
  /// The most threads that a library may use on the CPU.
  int threads = 1;
  /// The command that compiles for it. If empty, the usual one is looked for.
  std::vector<std::string> compiler;
  /// Beyond those that turn its features on.
  std::vector<std::string> compiler_flags;
  /// A command prefix through which its code is run. If empty, this machine or an emulator does.
  std::vector<std::string> runner;

  bool is(Architecture architecture) const { return instructions.architecture == architecture; }
  bool has(Feature feature) const { return instructions.has(feature); }
  bool is_gpu() const { return is(Architecture::Cuda) || is(Architecture::OpenCl); }
};

/// `host` comes first.
const std::vector<Target>& built_in_targets();

/// A built-in target, with any extensions as in `neon+dotprod`, or the one in a file whose path has
/// a slash or ends in `.json`. A CPU has a thread for each usable core. Fails on any other name.
Target target_named(std::string_view name);
/// The names in `x86-64,avx2`. The path of a target file is one name, whatever it holds.
std::vector<std::string> target_names_in(const std::string& list);
/// The same for the targets of one library, the widest first. Fails unless they can share one.
std::vector<std::string> variant_names_in(const std::string& list);
/// What a library for several targets, of which this is one, is compiled for.
Target baseline_of(const Target& target);
bool is_target_file(std::string_view name);

/// The built-in target, other than `host`, that uses the most of these instructions.
const Target& widest_target_within(const InstructionSet& instructions);
inline std::string_view name_of(const InstructionSet& instructions) {
  return widest_target_within(instructions).name;
}

/// As in `avx2+avxvnni`.
std::string name_with_extensions(const Target& target);

/// Whether its code cannot even start on this machine's kind of processor.
bool is_foreign(const Target& target);
/// Whether this processor has the target's instructions. Never so of a GPU.
bool runs_on_host(const Target& target);

}  // namespace dojo
