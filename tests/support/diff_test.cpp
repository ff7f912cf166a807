#include "support/diff.h"

#include <gtest/gtest.h>

namespace dojo {
namespace {

std::string marked(const std::vector<DiffLine>& lines) {
  std::string text;
  for (const DiffLine& line : lines) {
    if (line.kind == DiffLine::Kind::Removed) text += '-';
    if (line.kind == DiffLine::Kind::Added) text += '+';
    text += line.text + ' ';
  }
  return text;
}

TEST(Diff, KeepsAsManyLinesAsItCan) {
  EXPECT_EQ(marked(diff_lines("a\nb\nc\nd\n", "a\nx\nc\ny\nd\n")), "a -b +x c +y d ");
  EXPECT_EQ(marked(diff_lines("a\nb\nc\n", "b\nc\na\n")), "-a b c +a ");
  EXPECT_EQ(marked(diff_lines("a\na\n", "a\na\na\n")), "a a +a ");
}

TEST(Diff, TakesEmptyTextsAndALastLineWithNoEnd) {
  EXPECT_EQ(marked(diff_lines("", "")), "");
  EXPECT_EQ(marked(diff_lines("", "a\n\nb")), "+a + +b ");
  EXPECT_EQ(marked(diff_lines("a\n", "")), "-a ");
}

TEST(Diff, GroupsNearChangesInHunks) {
  const auto lines = diff_lines("1\n2\n3\n4\n5\n6\n7\n8\n", "0\n1\n2\n4\n5\n6\n7\nx\n");
  const std::vector<Hunk> hunks = diff_hunks(lines, 1);
  ASSERT_EQ(hunks.size(), 2U);
  EXPECT_EQ(marked(hunks[0].lines), "+0 1 2 -3 4 ");
  EXPECT_EQ(marked(hunks[1].lines), "7 -8 +x ");
  EXPECT_EQ(hunks[1].before_line, 7);
  EXPECT_EQ(hunks[1].after_line, 7);
  EXPECT_TRUE(diff_hunks(diff_lines("a\n", "a\n")).empty());
}

}  // namespace
}  // namespace dojo
