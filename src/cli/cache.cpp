#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "driver/build/cache_limit.h"
#include "support/text.h"
#include "tune/store/machine.h"

namespace dojo::cli {
namespace {

std::filesystem::path cache_root() {
  const std::optional<std::filesystem::path> root = cache_directory();
  if (!root) fail("there is no cache: none of DOJO_CACHE, XDG_CACHE_HOME and HOME is set");
  return *root;
}

std::string usage_text(const CacheUsage& usage) {
  return fmt::format("{} {} ({})", usage.entries, usage.entries == 1 ? "entry" : "entries",
                     megabytes(usage.bytes));
}

void prune_and_tell(std::int64_t bytes, const Invocation& invocation) {
  const std::filesystem::path root = cache_root();
  const std::int64_t limit = cache_limit();
  const CacheSurvey survey = prune_cache(root, bytes);
  if (survey.held.bytes > bytes)
    fail("cannot remove {} from {}; look at their permissions", usage_text(survey.held),
         root.string());
  if (invocation.json) return print_cache_json(root, limit, survey);
  fmt::print("removed {}, and kept {}\n", usage_text(survey.removed), usage_text(survey.held));
}

}  // namespace

void cache_size_command(const Invocation& invocation) {
  const std::filesystem::path root = cache_root();
  const std::int64_t limit = cache_limit();
  const CacheSurvey survey = survey_cache(root);
  if (invocation.json) return print_cache_json(root, limit, survey);
  fmt::print("{} holds {}; its limit is {}\n", root.string(), usage_text(survey.held),
             megabytes(limit));
  std::vector<Row> rows{{"section", "entries", "size"}};
  for (const auto& [name, usage] : survey.sections) {
    rows.push_back({printable(name), std::to_string(usage.entries), megabytes(usage.bytes)});
  }
  if (!survey.sections.empty()) print_table(rows, /*text_columns=*/1);
}

void cache_prune_command(const Invocation& invocation, const PruneFlags& flags) {
  prune_and_tell(flags.bytes ? *flags.bytes : cache_limit(), invocation);
}

void cache_clear_command(const Invocation& invocation) { prune_and_tell(0, invocation); }

}  // namespace dojo::cli
