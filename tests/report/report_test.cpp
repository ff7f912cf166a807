#include "driver/report/report.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "driver/report/manual.h"
#include "frontend/notation/read.h"
#include "support/html/html.h"

namespace dojo {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kTwice = "kernel twice(x: f32[N]) -> y: f32[N]:\n    y[i] = 2 * x[i]\n";

Explanation explanation() {
  Speeds speeds{.seconds = 4e-3, .operations_per_second = 1e11, .bytes_per_second = 8e9};
  speeds.work.operations = 1e6;
  speeds.work.bytes_read = speeds.work.bytes_written = 4e6;
  return {.name = "twice",
          .source = kTwice,
          .program = read_program(kTwice),
          .schedule = {parse_move("open y"), parse_move("vectorise y.i 8")},
          .target = target_named("avx2"),
          .speeds = speeds,
          .history = {{.seconds = 4e-3, .expert_seconds = 8e-3, .search_seconds = 2}}};
}

TEST(Page, ShowsEachMoveTheRooflineAndTheSearch) {
  const std::string page = render_page(explanation());
  EXPECT_THAT(page, HasSubstr("2. <code>vectorise y.i 8</code>"));
  EXPECT_THAT(page, HasSubstr("<ins>+ "));
  EXPECT_THAT(page, HasSubstr("<dd>25%</dd>"));
  EXPECT_THAT(page, HasSubstr("<strong>memory</strong>"));
  EXPECT_THAT(page, HasSubstr("Candidate 1"));
}

TEST(Page, KeepsUsersTextAsText) {
  const std::string hostile = "</pre><script>alert('x')</script><img src=\"x\">";
  Explanation about = explanation();
  about.name = about.file = about.processor = about.check = hostile;
  about.source += "# " + hostile;
  about.warnings = {hostile};
  about.history.push_back({.fate = Fate::NotCompiled, .fault = hostile});
  const std::string page = render_page(about);
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;alert(&#39;x&#39;)"));
}

TEST(Page, ShowsBytesThatAreNotTextByTheirCodes) {
  EXPECT_EQ(report::escaped("gr\xc3\xb6\xff\x1b").markup, "gr\xc3\xb6\\xff\\u001b");
}

TEST(Page, DrawsNoNonsenseFromEmptyOrOddFigures) {
  Explanation about = explanation();
  about.schedule.clear();
  about.history = {{}, {.seconds = 1e-300, .expert_seconds = 1e300, .search_seconds = 1e308}};
  for (const std::optional<Speeds>& speeds :
       {std::optional<Speeds>(), std::optional(Speeds{1e-9})}) {
    about.speeds = speeds;
    EXPECT_THAT(render_page(about), Not(testing::ContainsRegex("[^a-z](nan|inf)[^a-z]")));
  }
}

TEST(Manual, SaysWhatEveryMoveDoes) {
  for (const std::string& name : move_names()) {
    EXPECT_FALSE(purpose_of(name).empty()) << name;
  }
}

}  // namespace
}  // namespace dojo
