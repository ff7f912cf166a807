#include "driver/report/report.h"

#include <algorithm>

#include "core/ir/print.h"
#include "driver/report/listing.h"
#include "driver/report/manual.h"
#include "driver/report/progress.h"
#include "driver/report/roofline.h"
#include "frontend/notation/source.h"
#include "support/html/figures.h"
#include "support/html/page.h"
#include "support/text.h"

namespace dojo {
namespace report {
namespace {

Html heading(const Explanation& about) {
  std::string facts = about.file;
  if (!about.sizes.empty()) facts += " · " + assignments(about.sizes);
  facts += fmt::format(" · {}, {}", about.target.name,
                       notation::counted(static_cast<std::size_t>(about.target.threads), "thread"));
  if (about.speeds && !about.processor.empty()) facts += " · " + about.processor;
  return html("<h1>{}</h1>\n<p class='note'>{}</p>\n", about.name, facts);
}

Html headline_figures(const Speeds& speeds) {
  Html figures;
  const auto add = [&](std::string_view name, const std::string& value) {
    figures += html("<div><dt>{}</dt><dd>{}</dd></div>\n", name, value);
  };
  const auto speed_up = [&](double seconds) { return rounded(seconds / speeds.seconds) + "×"; };
  add("One call", duration(speeds.seconds));
  if (speeds.plain_seconds) add("Over plain loops", speed_up(*speeds.plain_seconds));
  if (speeds.expert_seconds) add("Over the expert", speed_up(*speeds.expert_seconds));
  add("Share of the limit", fmt::format("{:.0f}%", 100 * speeds.least_seconds() / speeds.seconds));
  return html("<dl class='summary'>\n{}</dl>\n", figures);
}

Html summary(const Explanation& about) {
  Html result = about.speeds ? headline_figures(*about.speeds) : Html{};
  result += html("<p>The schedule is {}, and has {}.", about.author,
                 notation::counted(about.schedule.size(), "move"));
  if (!about.check.empty()) result += html(" <span class='note'>The check {}.</span>", about.check);
  result += html("</p>\n");
  for (const std::string& warning : about.warnings) {
    result += html("<p class='warning'>{}</p>\n", warning);
  }
  return result;
}

struct Replay {
  Html moves;
  std::string final_text;
};

Replay replay_moves(const Explanation& about) {
  Program program = about.program;
  Replay result{.final_text = to_text(program)};
  int number = 0;
  for (const Move& move : about.schedule) {
    program = play(program, move).program;
    std::string text = to_text(program);
    result.moves += html(
        "<details class='move' open><summary>{}. <code>{}</code> <span class='note'>{}</span>"
        "</summary>\n{}</details>\n",
        ++number, to_text(move), purpose_of(move.kind), diff_listing(result.final_text, text));
    result.final_text = std::move(text);
  }
  if (about.schedule.empty()) result.moves = html("<p>No move was played.</p>\n");
  return result;
}

Html section(std::string_view title, const Html& content) {
  return html("<section>\n<h2>{}</h2>\n{}</section>\n", title, content);
}

Html page_body(const Explanation& about) {
  const Html limits =
      about.speeds ? roofline_section(*about.speeds)
                   : html("<p>This processor cannot run {} code, so nothing was timed.</p>\n",
                          about.target.name);
  const Replay replayed = replay_moves(about);
  Html body = html("<header>\n{}{}</header>\n<main>\n", heading(about), summary(about));
  body += html("<div class='pair'>\n{}{}</div>\n", section("The roofline", limits),
               section("The search", progress_section(about.history)));
  body += section("The program", html("<h3>Before</h3>\n{}<h3>After</h3>\n{}",
                                      listing(about.source), listing(replayed.final_text)));
  body += section("The moves", replayed.moves);
  return html("{}</main>\n", body);
}

}  // namespace
}  // namespace report

double Speeds::compute_seconds() const {
  return work.operations > 0 ? work.operations / operations_per_second : 0;
}

double Speeds::memory_seconds() const { return bytes() > 0 ? bytes() / bytes_per_second : 0; }

double Speeds::least_seconds() const { return std::max(compute_seconds(), memory_seconds()); }

std::string render_page(const Explanation& explanation) {
  return report::whole_page(explanation.name + ", explained by Dojo",
                            report::page_body(explanation));
}

}  // namespace dojo
