#include "driver/tune/explain.h"

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "cli/tune.h"
#include "support/files.h"

namespace dojo::cli {
namespace {

/// Before any search, whose time a bad path would waste.
void check_page_path(const Invocation& invocation) {
  const std::filesystem::path page = invocation.output;
  std::error_code ignored;
  if (page.empty()) fail("-o needs the path of the page");
  if (std::filesystem::is_directory(page, ignored) || !page.has_filename()) {
    fail("cannot write the page to {}: it is a directory", invocation.output);
  }
  require_not_input(page, {invocation.files.front(), invocation.schedule});
  require_replaceable(page, FileKind::Page, invocation.force);
}

Build build_to_explain(const Invocation& invocation) {
  const Source source = read_source(invocation.files.front());
  if (invocation.options.budget == 0) {
    return build_and_tell(source, invocation.options, invocation.schedule);
  }
  return search_and_tell(source, invocation.options).built;
}

}  // namespace

void explain_command(const Invocation& invocation) {
  check_page_path(invocation);
  const Build built = build_to_explain(invocation);
  const Explanation explanation = explain(built, invocation.options);
  warn(explanation.warnings);
  const std::filesystem::path page = invocation.output;
  if (page.has_parent_path()) make_directories(page.parent_path());
  require_replaceable(page, FileKind::Page, invocation.force);
  write_file(page, render_page(explanation));
  if (invocation.json) {
    print_explain_json(built, page);
  } else {
    fmt::print("{}\n", invocation.output);
  }
}

}  // namespace dojo::cli
