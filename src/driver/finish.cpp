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
CheckReport check_in_portable_form(const Build& built, const LoadedCheck& check) {
  Target plain = build_time_target();
  plain.threads = built.target.threads;
  const Binary binary =
      compile_c(find_compiler(), built.artifacts.c, built.name, plain, {"-DDOJO_PORTABLE"});
  return check(SharedObject::from_binary(binary.bytes));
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

void add_caveats(Build& built, const CheckReport& report) {
  std::ranges::copy(report.caveats, std::back_inserter(built.artifacts.warnings));
}

void check_without_running(Build& built, const std::string& obstacle, const LoadedCheck& check) {
  Artifacts& artifacts = built.artifacts;
  artifacts.warnings.push_back(fmt::format("{} is unchecked, as its binary was not {}: {}",
                                           built.name, artifacts.binary.empty() ? "built" : "run",
                                           obstacle));
  if (built.target.is_gpu()) return;
  const CheckReport report =
      timed(built, "check", [&] { return check_in_portable_form(built, check); });
  artifacts.warnings.back() +=
      fmt::format("; its source passed in portable form, where the check {}", report.summary());
  add_caveats(built, report);
}

}  // namespace

Record toolchain_identity(const Target& target) {
  const Venue venue = venue_of(target);
  Record identity{target_identity(target), venue.obstacle, venue.processor};
  try {
    identity.push_back(find_compiler(target).identity);
  } catch (const MissingCompiler&) {
    identity.emplace_back();
  }
  return identity;
}

bool compile_and_check(Build& built, const LoadedCheck& check) {
  Artifacts& artifacts = built.artifacts;
  Compiler compiler;
  Binary binary;
  try {
    compiler = find_compiler(built.target);
    binary = timed(built, "compile",
                   [&] { return compile_c(compiler, artifacts.c, built.name, built.target); });
  } catch (const MissingCompiler& missing) {
    check_without_running(built, missing.what(), check);
    return false;
  }
  artifacts.binary = binary.bytes;
  const Venue venue = venue_for(binary, built.target);
  if (venue.can_run()) {
    const CheckReport report =
        timed(built, "check", [&] { return check(load_at(venue, binary.bytes)); });
    if (report.calls > 0 || venue.is_this_process()) artifacts.check = report.summary();
    if (!artifacts.check.empty() && !venue.is_this_process()) {
      artifacts.check += venue.runner.empty() ? " on " + venue.processor : " under " + venue.runner;
    }
    add_caveats(built, report);
  } else {
    check_without_running(built, venue.obstacle, check);
  }
  if (binary.lacks_openmp) artifacts.warnings.push_back(lack_of_openmp(built, compiler));
  return !binary.lacks_openmp || is_foreign(built.target);
}

}  // namespace dojo
