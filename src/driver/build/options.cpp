#include "driver/build/options.h"

#include <algorithm>

#include "backend/run/executor.h"
#include "driver/build/targets.h"
#include "support/text.h"

namespace dojo {
namespace {

Precision precision_of(const Options& options) {
  const std::string& name = options.precision;
  if (name.empty()) return Precision::Full;
  if (name != "bf16" && name != "tf32")
    fail("the precision must be bf16 or tf32, not {}", in_quotes(name));
  if (options.strict) fail("a strict build rounds nothing, so it takes no precision");
  return name == "bf16" ? Precision::Bf16 : Precision::Tf32;
}

}  // namespace

std::size_t picked_variant(const std::vector<Target>& variants) {
  const auto can_run = [](const Target& target) { return executor_of(target).can_run(); };
  return std::find_if(variants.begin(), variants.end() - 1, can_run) - variants.begin();
}

const Target& Targets::picked() const { return variants[picked_variant(variants)]; }

BuildOptions BuildOptions::for_target(const Target& target) const {
  BuildOptions options = *this;
  options.targets = Targets{{target}, target.name};
  return options;
}

SourceOptions source_options(const Options& options) {
  return {options.kernel,    options.sizes,  options.typical, options.strict,
          options.constants, options.shapes, options.inout,   precision_of(options)};
}

Targets targets_of(const Options& options) {
  constexpr int kMostThreads = 1024;
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail("the number of threads must be from 1 to {}, and is {}", kMostThreads, options.threads);
  }
  Targets targets{.list = options.target};
  for (const std::string& name : variant_names_in(options.target)) {
    Target& target = targets.variants.emplace_back(target_with_known_costs(name));
    if (options.threads > 0 && !target.is_gpu()) target.threads = options.threads;
    if (!options.runner.empty()) target.runner = words_of(options.runner);
  }
  return targets;
}

BuildOptions build_options(const Options& options) {
  return {source_options(options), targets_of(options), options.name,         options.seed,
          options.embed_weights,   options.unchecked,   options.extra_header, options.extra_source};
}

SearchOptions search_options(const Options& options) {
  return {options.budget,   options.search, options.start, options.measurements,
          options.endpoint, options.model,  options.policy};
}

}  // namespace dojo
