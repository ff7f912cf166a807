#include "driver/tune/explain.h"

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "cli/tune.h"
#include "support/files.h"

namespace dojo::cli {
namespace {

/// Before any search, whose time a bad path would waste.
void check_page_path(const Invocation& invocation, const ExplainFlags& flags) {
  const std::filesystem::path page = flags.output;
  std::error_code ignored;
  if (page.empty()) fail("-o needs the path of the page");
  if (std::filesystem::is_directory(page, ignored) || !page.has_filename()) {
    fail("cannot write the page to {}: it is a directory", flags.output);
  }
  require_not_input(page, {invocation.files.front(), flags.schedule});
  require_replaceable(page, FileKind::Page, invocation.force);
}

}  // namespace

void explain_command(const Invocation& invocation, const ExplainFlags& flags) {
  check_page_path(invocation, flags);
  const Source source = read_source(invocation.files.front());
  const BuildOptions options = build_options(invocation.options);
  const SearchOptions searching = search_options(invocation.options);
  const Build built = searching.budget == 0 ? build_and_tell(source, options, flags.schedule)
                                            : search_and_tell(source, options, searching).built;
  const Explanation explanation = explain(built, options);
  warn(explanation.warnings);
  const std::filesystem::path page = flags.output;
  if (page.has_parent_path()) make_directories(page.parent_path());
  require_replaceable(page, FileKind::Page, invocation.force);
  write_file(page, render_page(explanation));
  if (invocation.json) {
    print_explain_json(built, page);
  } else {
    fmt::print("{}\n", flags.output);
  }
}

}  // namespace dojo::cli
