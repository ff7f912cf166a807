#include "driver/finish.h"

#include "driver/pipeline.h"
#include "support/text.h"
#include "target/host.h"

namespace dojo {
namespace {

std::string lack_of_openmp(const Build& built, const Compiler& compiler) {
  if (is_foreign(built.target)) {
    return fmt::format(
        "lib{0}.so runs on one thread, as the cross compiler has no OpenMP; {0}.c has threads when "
        "it is compiled with -fopenmp",
        built.name);
  }
  return fmt::format(
      "{} runs on one thread: the C compiler {} has no OpenMP (for Clang on Debian: "
      "apt install libomp-dev)",
      built.name, compiler.command.front());
}

/// The same source, at the same vector width, with every operation in its plain form.
Loaded portable_form(const Build& built) {
  Target plain = build_time_target();
  plain.threads = built.target.threads;
  const Binary binary =
      compile_c(find_compiler(), built.artifacts.c, built.name, plain, {"-DDOJO_PORTABLE"});
  return SharedObject::from_binary(binary.bytes);
}

/// Among several targets, each part of the source turns on its own instructions.
Target compiled_for(const Build& built) {
  if (built.variants.size() == 1) return built.target;
  Target baseline = target_named("x86-64");
  baseline.threads = built.target.threads;
  return baseline;
}

/// A target file may name any compiler.
Venue venue_for(const Binary& binary, const Target& target) {
  const std::string_view needed = architecture_of(target.instructions);
  if (target.compiler.empty()) return venue_of(target);
  const std::string made = fmt::format("the compiler {} makes code for {}",
                                       in_quotes(target.compiler.front()), binary.architecture());
  if (!needed.empty() && binary.architecture() != needed) {
    fail("{}, and the target {} is for {}", made, target.name, needed);
  }
  const bool is_stranded =
      needed.empty() && target.runner.empty() && binary.architecture() != host_architecture();
  return is_stranded ? Venue{.obstacle = made + ", so it needs a --runner"} : venue_of(target);
}

void check_without_running(Build& built, std::size_t variant, const std::string& obstacle,
                           const LoadedCheck& check) {
  Artifacts& artifacts = built.artifacts;
  artifacts.warnings.push_back(fmt::format("{} is unchecked, as its binary was not {}: {}",
                                           name_of_variant(built, variant),
                                           artifacts.binary.empty() ? "built" : "run", obstacle));
  if (built.target.is_gpu()) return;
  const CheckReport report =
      timed(built, "check", [&] { return check(portable_form(built), variant); });
  artifacts.warnings.back() +=
      fmt::format("; its source passed in portable form, where the check {}", report.summary());
  std::ranges::copy(report.caveats, std::back_inserter(artifacts.warnings));
}

void check_variants(Build& built, const Binary& binary, const LoadedCheck& check) {
  CheckReport total;
  std::optional<Venue> used;
  for (std::size_t variant = 0; variant < built.variants.size(); ++variant) {
    const Venue venue = venue_for(binary, built.variants[variant]);
    if (!venue.can_run()) {
      check_without_running(built, variant, venue.obstacle, check);
      continue;
    }
    total.add(timed(built, "check", [&] { return check(load_at(venue, binary.bytes), variant); }));
    used = venue;
  }
  Artifacts& artifacts = built.artifacts;
  std::ranges::copy(total.caveats, std::back_inserter(artifacts.warnings));
  if (!used || (total.calls == 0 && !used->is_this_process())) return;
  artifacts.check = total.summary();
  if (used->is_this_process()) return;
  artifacts.check += used->runner.empty() ? " on " + used->processor : " under " + used->runner;
}

}  // namespace

Record toolchain_identity(const Build& built) {
  Record identity{built.target.name};
  for (const Target& target : built.variants) {
    const Venue venue = venue_of(target);
    identity.insert(identity.end(), {target_identity(target), venue.obstacle, venue.processor});
  }
  try {
    identity.push_back(find_compiler(compiled_for(built)).identity);
  } catch (const MissingCompiler&) {
    identity.emplace_back();
  }
  return identity;
}

bool compile_and_check(Build& built, const LoadedCheck& check) {
  Artifacts& artifacts = built.artifacts;
  const Target target = compiled_for(built);
  Compiler compiler;
  Binary binary;
  try {
    compiler = find_compiler(target);
    binary = timed(built, "compile",
                   [&] { return compile_c(compiler, artifacts.c, built.name, target); });
  } catch (const MissingCompiler& missing) {
    for (std::size_t variant = 0; variant < built.variants.size(); ++variant) {
      check_without_running(built, variant, missing.what(), check);
    }
    return false;
  }
  artifacts.binary = binary.bytes;
  check_variants(built, binary, check);
  if (binary.lacks_openmp) artifacts.warnings.push_back(lack_of_openmp(built, compiler));
  return !binary.lacks_openmp || is_foreign(built.target);
}

}  // namespace dojo
