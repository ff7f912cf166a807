#include "core/target/target.h"

#include <algorithm>
#include <map>

#include "core/target/built_in.h"
#include "core/target/file.h"
#include "core/target/host.h"
#include "support/cores.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo {
namespace {

const std::vector<Target>& named_targets() {
#define DOJO_MAKE_TARGET(name) built_in::name(),
  static const std::vector<Target> kTargets{DOJO_EACH_TARGET(DOJO_MAKE_TARGET)};
#undef DOJO_MAKE_TARGET
  return kTargets;
}

std::vector<Target> with_host_first(std::vector<Target> targets) {
  Target host = widest_target_within(host_instructions());
  host.extensions = host_extensions(host.name);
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
  static const std::vector<Target> kTargets = with_host_first(named_targets());
  return kTargets;
}

bool is_target_file(std::string_view name) {
  return name.ends_with(".json") || name.find('/') != std::string_view::npos;
}

Target target_named(std::string_view name) {
  if (is_target_file(name)) return read_target_file(name);
  if (const std::size_t plus = name.rfind('+'); plus != std::string_view::npos) {
    Target target = target_named(name.substr(0, plus));
    const Extension added = extension_named(name.substr(plus + 1), name_of(target.instructions));
    target.extensions.insert({added, facts_of(added).implies.value_or(added)});
    target.name = name;
    return target;
  }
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
  using Rank = std::tuple<InstructionSet, std::size_t, Extensions>;
  std::map<Rank, std::string, std::greater<>> widest_first;
  const bool is_for_arm = target_named(names.front()).is(Architecture::Arm);
  for (const std::string& name : names) {
    const Target target = target_named(name);
    const bool suits_x86 = target.is(Architecture::X86) || target.is(Architecture::Portable);
    if (is_for_arm ? !target.is(Architecture::Arm) : !suits_x86) {
      fail(
          "only x86 targets can share a library, or else only Arm's, and {} is not one of them; "
          "`dojo pack` takes any",
          name);
    }
    const Rank rank{target.instructions, target.extensions.size(), target.extensions};
    if (const auto [other, is_new] = widest_first.emplace(rank, name); !is_new)
      fail("the targets {} and {} have the same instructions", other->second, name);
  }
  std::ranges::transform(widest_first, names.begin(), [](const auto& each) { return each.second; });
  return names;
}

Target baseline_of(const Target& target) {
  return target_named(target.is(Architecture::Arm) ? "neon" : "x86-64");
}

const Target& widest_target_within(const InstructionSet& instructions) {
  const std::vector<Target>& targets = named_targets();
  const Target* widest = &*std::ranges::find(targets, InstructionSet{}, &Target::instructions);
  for (const Target& target : targets) {
    if (instructions.includes(target.instructions) && widest->instructions < target.instructions)
      widest = &target;
  }
  return *widest;
}

std::string name_with_extensions(const Target& target) {
  std::string name(name_of(target.instructions));
  for (const std::string& extension : names_of(target.extensions)) {
    name += '+' + extension;
  }
  return name;
}

bool is_foreign(const Target& target) {
  const std::string_view architecture = name_of(target.instructions.architecture);
  return !architecture.empty() && architecture != host_architecture();
}

bool runs_on_host(const Target& target) {
  if (target.is_gpu() || is_foreign(target)) return false;
  if (target.is(Architecture::RiscV)) {
    return target.vector_bytes <= host_scalable_vector_bytes();
  }
  return host_instructions().includes(target.instructions) &&
         (target.extensions.empty() ||
          std::ranges::includes(host_extensions(name_of(target.instructions)), target.extensions));
}

}  // namespace dojo
