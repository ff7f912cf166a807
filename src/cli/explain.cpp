#include "driver/explain.h"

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
  for (const std::string& input : {invocation.files.front(), invocation.schedule}) {
    if (std::filesystem::equivalent(page, input, ignored)) {
      fail("the page would overwrite {}; give -o another path", input);
    }
  }
  if (page.extension() != ".html" && holds_other_than(page, "<!DOCTYPE html>")) {
    fail("cannot write the page to {}: that file exists, and is not HTML", invocation.output);
  }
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
  write_file(page, render_page(explanation));
  if (invocation.json) {
    print_explain_json(built, page);
  } else {
    fmt::print("{}\n", invocation.output);
  }
}

}  // namespace dojo::cli
