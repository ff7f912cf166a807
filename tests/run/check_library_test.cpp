#include <gmock/gmock.h>

#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "core/moves/move.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

const char* const kRowSums = R"(
kernel f(x: f32[N, M]) -> y: f32[N]:
  y[i] = sum[j](x[i, j])
)";

Library threaded_row_sums(const std::string& length) {
  const std::string text = fmt::format(R"(
kernel f(x: f32[N, M]) -> y: f32[N]:
  for i in 0..N parallel:
    y[i] = sum[j in 0..{}](x[i, j])
)",
                                       length);
  return compile_program(open_all(read_program(text)), target_named("host"));
}

TEST(CheckLibrary, PassesAThreadedLibraryThatHasRunInThisProcess) {
  const Program source = read_program(kRowSums);
  const Library library = threaded_row_sums("M");
  ASSERT_EQ(library.call(make_arguments(source, {{"N", 1000}, {"M", 1000}})), 0);
  EXPECT_THAT(check_library(source, library).caveats, testing::IsEmpty());
}

TEST(CheckLibrary, FindsAFaultThatOnlyALongRowShows) {
  EXPECT_THAT([] { check_library(read_program(kRowSums), threaded_row_sums("min(M, 1024)")); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("M=1093")));
}

}  // namespace
}  // namespace dojo
