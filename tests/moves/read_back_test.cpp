// What a move leaves must read back from its text, so it cannot break the reader's rules.
#include <gmock/gmock.h>

#include "core/ir/print.h"
#include "core/moves/move.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

using testing::HasSubstr;

/// The text of the result, which must read back as it, or else the refusal.
std::string after(const std::string& source, std::initializer_list<const char*> moves) {
  Program program = read_program(source);
  try {
    for (const char* move : moves) {
      program = play(program, parse_move(move)).program;
    }
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  EXPECT_TRUE(read_program(to_text(program)) == program) << to_text(program);
  return to_text(program);
}

std::string sparse_rows(const std::string& first_line) {
  return "kernel k(x: f32[M], ptr: i64[2], inout y: f32):\n"
         "    for j in ptr[0]..min(ptr[1], M):\n"
         "        " +
         first_line +
         "\n"
         "        y += x[j]\n";
}

TEST(ReadBack, APrefetchThatComesToReadDataIsDropped) {
  const std::string text = after(sparse_rows("prefetch x[j + 8]"), {"rebase j"});
  EXPECT_THAT(text, HasSubstr("for j in 0.."));
  EXPECT_THAT(text, testing::Not(HasSubstr("prefetch")));
}

TEST(ReadBack, AShapeNeverComesToReadData) {
  EXPECT_THAT(after(sparse_rows("t: f32[min(j, 4)]"), {"rebase j"}),
              HasSubstr("the shape of t would be read from data"));
}

TEST(ReadBack, AnUnwrittenElementIsNotHoisted) {
  const std::string source = R"(
kernel k(x: f32[N]) -> y: f32[N]:
    t: f32
    if N > 0:
        t = x[0]
    for i in 0..N:
        y[i] = x[i] * sqrt(t)
)";
  EXPECT_THAT(after(source, {"hoist i"}), HasSubstr("t is read before it is written"));
}

TEST(ReadBack, PartialResultsAreNotJoinedToAnUnwrittenTotal) {
  const std::string source = R"(
kernel k(x: f32[N]) -> y: f32:
    t: f32
    if N > 4:
        t = 0
    for i in 0..N:
        if i > 3:
            t += x[i]
    y = t if N > 4 else 0
)";
  EXPECT_THAT(after(source, {"split_reduction t i"}), HasSubstr("t is read before it is written"));
}

TEST(ReadBack, AnUnwrittenElementIsNotPacked) {
  const std::string source = R"(
kernel k(x: f32[N], inout y: f32[N, N]):
    t[i] = x[i] for i in 1..N
    for j in 0..N:
        for k in 0..N:
            if k > 0:
                y[j, k] = t[k]
)";
  EXPECT_THAT(after(source, {"pack y j k"}), HasSubstr("t[0] is read before it is written"));
}

}  // namespace
}  // namespace dojo
