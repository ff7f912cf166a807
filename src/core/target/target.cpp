#include "core/target/target.h"

#include <algorithm>
#include <map>

#include "core/target/built_in.h"
#include "core/target/file.h"
#include "core/target/host.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo {
namespace {

std::vector<Target> with_host_first(std::vector<Target> targets) {
  Target host = *std::ranges::find(targets, host_instructions(), &Target::instructions);
  host.name = "host";
  host.vector_bytes = std::max(host.vector_bytes, host_scalable_vector_bytes());
  host.l1_bytes = host_cache_bytes(1).value_or(host.l1_bytes);
  host.l2_bytes = host_cache_bytes(2).value_or(host.l2_bytes);
  host.l3_bytes = host_cache_bytes(3).value_or(std::max(host.l3_bytes, host.l2_bytes));
  targets.insert(targets.begin(), host);
  return targets;
}

}  // namespace

const std::vector<Target>& built_in_targets() {
#define DOJO_MAKE_TARGET(name) built_in::name(),
  static const std::vector<Target> kTargets = with_host_first({DOJO_EACH_TARGET(DOJO_MAKE_TARGET)});
#undef DOJO_MAKE_TARGET
  return kTargets;
}

bool is_target_file(std::string_view name) {
  return name.ends_with(".json") || name.find('/') != std::string_view::npos;
}

Target target_named(std::string_view name) {
  if (is_target_file(name)) return read_target_file(name);
  std::vector<std::string> names;
  for (Target target : built_in_targets()) {
    names.push_back(target.name);
    if (target.name != name) continue;
    target.threads = target.is_gpu() ? 1 : usable_cores();
    return target;
  }
  fail("unknown target {}; the targets are {}, or give the path of a .json file",
       in_quotes(std::string(name)), listed(names));
}

std::vector<std::string> target_names_in(const std::string& list) {
  if (is_target_file(list)) return {list};
  std::vector<std::string> names(1);
  for (const char character : list) {
    if (character == ',') {
      names.emplace_back();
    } else if (character != ' ') {
      names.back() += character;
    }
  }
  return names;
}

std::vector<std::string> variant_names_in(const std::string& list) {
  std::vector<std::string> names = target_names_in(list);
  if (names.size() == 1) return names;
  std::map<InstructionSet, std::string, std::greater<>> widest_first;
  for (const std::string& name : names) {
    const InstructionSet set = target_named(name).instructions;
    if (set != InstructionSet::Portable && architecture_of(set) != "x86_64") {
      fail("only x86 targets can share a library, and {} is not one; `dojo pack` takes any", name);
    }
    if (const auto [other, is_new] = widest_first.emplace(set, name); !is_new) {
      fail("the targets {} and {} have the same instructions", other->second, name);
    }
  }
  std::ranges::transform(widest_first, names.begin(), [](const auto& each) { return each.second; });
  return names;
}

std::string_view name_of(InstructionSet instructions) {
  const std::vector<Target>& targets = built_in_targets();
  return std::ranges::find(targets.begin() + 1, targets.end(), instructions, &Target::instructions)
      ->name;
}

std::string_view requirements_of(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::Portable: return "";
    case InstructionSet::Sse2: return "SSE2";
    case InstructionSet::Avx2: return "AVX2, FMA, F16C";
    case InstructionSet::Avx512: return "AVX-512 F, VL, BW, DQ";
    case InstructionSet::Neon: return "64-bit Arm";
    case InstructionSet::Rvv: return "RV64GC, V 1.0";
    case InstructionSet::Cuda: return "CUDA, compute capability 7.5";
    case InstructionSet::OpenCl: return "OpenCL 1.2";
  }
  internal_error("unknown instruction set");
}

std::string_view architecture_of(InstructionSet instructions) {
  switch (instructions) {
    case InstructionSet::Sse2:
    case InstructionSet::Avx2:
    case InstructionSet::Avx512: return "x86_64";
    case InstructionSet::Neon: return "aarch64";
    case InstructionSet::Rvv: return "riscv64";
    default: return "";
  }
}

bool is_foreign(const Target& target) {
  const std::string_view architecture = architecture_of(target.instructions);
  return !architecture.empty() && architecture != host_architecture();
}

bool runs_on_host(const Target& target) {
  if (target.is_gpu() || is_foreign(target)) return false;
  if (target.instructions == InstructionSet::Rvv) {
    return target.vector_bytes <= host_scalable_vector_bytes();
  }
  // Each instruction set includes those of its architecture that are listed before it.
  return target.instructions <= host_instructions();
}

}  // namespace dojo
