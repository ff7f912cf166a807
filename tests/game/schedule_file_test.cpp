#include "frontend/notation/schedule_file.h"

#include <gmock/gmock.h>

#include "frontend/notation/read.h"

namespace dojo {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

Optimised played(std::string_view text) {
  const Program copy = read_program("kernel k(x: f32[N]) -> y: f32[N]:\n    y[i] = x[i]\n");
  return play_schedule_text(copy, text, "s.txt");
}

std::string complaint(std::string_view text) {
  try {
    played(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(ScheduleFile, ReadsHoweverItWasSaved) {
  const Schedule schedule{{"open"}, {"split", {"y.i", "4"}}};
  EXPECT_EQ(to_schedule_text(schedule), "# Dojo schedule, version 1\nopen\nsplit y.i 4\n");
  for (const std::string& text :
       {to_schedule_text(schedule), std::string("open\nsplit y.i 4"),
        std::string("\xEF\xBB\xBF# Dojo schedule, version 1\r\nopen\r\n\r\nsplit y.i 4\r\n"),
        std::string("open# caf\xE9\r  split\ty.i  4 # tiles\r")}) {
    EXPECT_EQ(played(text).schedule, schedule) << text;
  }
  EXPECT_TRUE(played("").schedule.empty());
}

TEST(ScheduleFile, PointsAtTheFault) {
  EXPECT_EQ(complaint("open\r\n\r\n  split y.k 4\r\n"),
            "s.txt:3:9: error: cannot split y.k 4: there is no loop y.k\n  split y.k 4\n        ^");
  EXPECT_THAT(complaint("open\nsplit y.i four"), StartsWith("s.txt:2:11: error: "));
  EXPECT_THAT(complaint("open\nsplit y.i"), HasSubstr("it takes LOOP SIZE"));
  EXPECT_THAT(
      complaint("vectorize y.i 4"),
      StartsWith("s.txt:1:1: error: there is no move vectorize; did you mean 'vectorise'?"));
}

TEST(ScheduleFile, RefusesWhatItCannotRead) {
  EXPECT_THAT(complaint("# Dojo schedule, version 2\nopen\n"),
              StartsWith("s.txt:1:26: error: this Dojo reads only version 1"));
  EXPECT_THAT(complaint("open \xFF"), StartsWith("s.txt:1:6: error: this is not UTF-8"));
  EXPECT_THAT(complaint("open \x1b[2J"), HasSubstr("U+001B\nopen ?[2J"));
}

}  // namespace
}  // namespace dojo
