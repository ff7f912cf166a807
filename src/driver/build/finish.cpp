#include "driver/build/finish.h"

#include "core/target/host.h"
#include "driver/build/pipeline.h"
#include "support/text.h"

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
std::string portable_form(const Build& built, const Target& here) {
  return compile_c(find_compiler(), built.artifacts.c, built.name, here, {"-DDOJO_PORTABLE"}).bytes;
}

/// Among several targets, each part of the source turns on its own instructions.
Target compiled_for(const Build& built) {
  if (built.variants.size() == 1) return built.target;
  Target baseline = baseline_of(built.target);
  baseline.threads = built.target.threads;
  return baseline;
}

/// A target file may name any compiler.
Executor executor_for(const Binary& binary, const Target& target) {
  const std::string_view needed = name_of(target.instructions.architecture);
  if (target.compiler.empty()) return executor_of(target);
  const std::string made = fmt::format("the compiler {} makes code for {}",
                                       in_quotes(target.compiler.front()), binary.architecture());
  if (!needed.empty() && binary.architecture() != needed) {
    fail("{}, and the target {} is for {}", made, target.name, needed);
  }
  const bool is_stranded =
      needed.empty() && target.runner.empty() && binary.architecture() != host_architecture();
  return is_stranded ? Executor{.obstacle = made + ", so it needs a --runner"}
                     : executor_of(target);
}

void note_caveats(const CheckReport& report, Artifacts& artifacts) {
  if (!artifacts.unchecked_because.empty() || report.caveats.empty()) return;
  artifacts.unchecked_because = report.caveats.front();
}

void check_without_running(Build& built, std::size_t variant, const std::string& obstacle,
                           worker::Worker& worker, const VariantCheck& check) {
  Artifacts& artifacts = built.artifacts;
  const Target& target = built.variants[variant];
  Target here = build_time_target();
  if (!target.is_gpu()) here.threads = target.threads;
  const CheckReport report = timed(built, "check", [&] {
    CheckSite site{worker, std::nullopt, target, here};
    if (!target.is_gpu()) site.code = worker.keep(portable_form(built, here), Executor{});
    return check(site, variant);
  });
  note_caveats(report, artifacts);
  std::string warning =
      fmt::format("{}'s binary was not {}: {}", name_of_variant(built.name, built, variant),
                  artifacts.binary.empty() ? "built" : "run", obstacle);
  if (report.caveats.empty()) {
    warning += fmt::format("; its {}, where the check {}",
                           target.is_gpu() ? "schedule passed on this machine's processor"
                                           : "source passed in portable form",
                           report.summary());
  }
  artifacts.warnings.push_back(warning);
}

void check_variants(Build& built, const Binary& binary, worker::Worker& worker,
                    const VariantCheck& check) {
  CheckReport total;
  std::optional<Executor> used;
  for (std::size_t variant = 0; variant < built.variants.size(); ++variant) {
    const Target& target = built.variants[variant];
    const Executor executor = executor_for(binary, target);
    if (!executor.can_run()) {
      check_without_running(built, variant, executor.obstacle, worker, check);
      continue;
    }
    const CheckReport report = timed(built, "check", [&] {
      return check({worker, worker.keep(binary.bytes, executor), target, target}, variant);
    });
    if (executor.is_emulated && report.wants_more_time && !report.caveats.empty()) {
      check_without_running(built, variant, report.caveats.front(), worker, check);
      continue;
    }
    total.add(report);
    used = executor;
  }
  Artifacts& artifacts = built.artifacts;
  note_caveats(total, artifacts);
  if (!used || !artifacts.unchecked_because.empty()) return;
  artifacts.check = total.summary();
  if (used->is_this_process()) return;
  artifacts.check += used->runner.empty() ? " on " + used->processor : " under " + used->runner;
}

}  // namespace

Record toolchain_identity(const Build& built) {
  Record identity{built.target.name};
  for (const Target& target : built.variants) {
    const Executor executor = executor_of(target);
    identity.insert(identity.end(),
                    {target_identity(target), executor.obstacle, executor.processor});
  }
  try {
    identity.push_back(last_known_compiler(compiled_for(built)).identity);
  } catch (const MissingCompiler&) {
    identity.emplace_back();
  }
  return identity;
}

bool compile_and_check(Build& built, const VariantCheck& check) {
  Artifacts& artifacts = built.artifacts;
  const Target target = compiled_for(built);
  // It starts up while the C is compiled.
  worker::Worker worker;
  Compiler compiler;
  Binary binary;
  try {
    compiler = find_compiler(target);
    binary = timed(built, "compile",
                   [&] { return compile_c(compiler, artifacts.c, built.name, target); });
  } catch (const MissingCompiler& missing) {
    for (std::size_t variant = 0; variant < built.variants.size(); ++variant) {
      check_without_running(built, variant, missing.what(), worker, check);
    }
    return false;
  }
  artifacts.binary = binary.bytes;
  check_variants(built, binary, worker, check);
  if (binary.lacks_openmp) artifacts.warnings.push_back(lack_of_openmp(built, compiler));
  return !binary.lacks_openmp || is_foreign(built.target);
}

void require_checked(Build& built, const BuildOptions& options) {
  const std::string& reason = built.artifacts.unchecked_because;
  if (reason.empty()) return;
  if (!options.unchecked) {
    fail("cannot check {}: {}; to accept it all the same, pass --unchecked (unchecked=True)",
         built.name, reason);
  }
  built.artifacts.warnings.push_back(fmt::format("{} is unchecked: {}", built.name, reason));
}

}  // namespace dojo
