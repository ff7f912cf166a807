// The law: reading a printed program gives the program back.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "random_program.h"
#include "reading.h"

namespace dojo {
namespace {

TEST(RoundTrip, EveryKernelOfTheSuite) {
  int kernels = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DOJO_SOURCE_DIR "/bench/suite")) {
    if (entry.path().extension() != ".dojo") continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    const Program program = read_program(text.str(), entry.path());
    EXPECT_TRUE(read_program(to_text(program)) == program) << to_text(program);

    const Program fixed = fix_sizes(program, {{program.sizes.front(), 12}});
    EXPECT_TRUE(read_program(to_text(fixed)) == fixed) << to_text(fixed);
    ++kernels;
  }
  EXPECT_GT(kernels, 0);
}

TEST(RoundTrip, EveryExampleInTheManual) {
  std::ifstream manual(DOJO_SOURCE_DIR "/docs/notation.md");
  int examples = 0;
  for (std::string line; std::getline(manual, line);) {
    if (line != "```dojo") continue;
    std::string text;
    while (std::getline(manual, line) && line != "```") {
      text += line + "\n";
    }
    const Program program = read_program(text);
    EXPECT_TRUE(read_program(to_text(program)) == program) << to_text(program);
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

TEST(RoundTrip, RandomPrograms) {
  const char* wanted = std::getenv("DOJO_ROUND_TRIPS");
  const std::uint64_t count = wanted != nullptr ? std::stoull(wanted) : 2000;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const Program program = random_program(seed);
    const std::string text = to_text(program);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + text);
    Program again;
    ASSERT_NO_THROW(again = elaborated(text));
    ASSERT_TRUE(again == program) << to_text(again);
  }
}

void expect_printed_as_written(const std::string& text) {
  EXPECT_EQ(to_text(elaborated(text)), text);
}

TEST(Print, LeavesOutWhatTheReaderInfers) {
  expect_printed_as_written(
      R"(kernel f(x: f32[N, M], ptr: i32[N + 1], inout a: f32[N], k: size) -> (y: f32[N, M], s: f32):
    top[i] = max[j](x[i, j])
    pad: f32[M + 2] = 0
    pad[j + 1] = x[0, j] / sqrt(M)
    low[i, j] = x[i, j] for j in 1..M
    y[i, j] = exp(x[i, j] - top[i]) if j <= i else -inf
    a[i] max= sum[p in ptr[i]..ptr[i + 1]](pad[k + i64(ptr[p])] * (1 if p > 0 else 0.5)) for i in 0..N
    a[i] = a[N - i - 1] for i in N - 1..-1 step -1
    s = f32(sum[i](f64(a[i]) ** 2))
)");
}

TEST(Print, OptimisedPrograms) {
  expect_printed_as_written(R"(kernel f(a: f32[M, K], b: f32[K, N], pos: size) -> c: f32[M, N]:
    strict
    require pos < N
    for c.i.outer in 0..(M + 5) // 6 parallel:
        acc: f32[min(6, M - 6 * c.i.outer), N]
        for c.i in 0..min(6, M - 6 * c.i.outer) interleave(6):
            for c.j in 0..N vector(16) unroll(2):
                acc[c.i, c.j] = 0 as c.init
                prefetch b[0, c.j + 64]
                acc[c.i, c.j] += a[c.i + 6 * c.i.outer, 0]
                stream c[c.i + 6 * c.i.outer, c.j] = acc[c.i, c.j]
        if pos == 0:
            pass
        elif pos == 1:
            total: f64 = 0
        else:
            pass_2: bool
)");
}

TEST(Print, KeepsTheOrderOfSizes) {
  const Program program = elaborated("kernel f(x: f32[N * M]): pass");
  EXPECT_EQ(program.sizes, (std::vector<std::string>{"N", "M"}));
  EXPECT_EQ(to_text(program), "kernel f(x: f32[M * N]):\n    sizes N, M\n");
}

TEST(Print, IndicesLeadWithAPositiveTerm) {
  const Index i = Index::variable("i");
  const Index n = Index::variable("n");
  EXPECT_EQ(to_text(n - i + 1), "n - i + 1");
  EXPECT_EQ(to_text(3 - i), "3 - i");
  EXPECT_EQ(to_text(-1 - i), "-i - 1");
  EXPECT_EQ(to_text(floor_div(i, 4) * -2), "-2 * (i // 4)");
  EXPECT_EQ(to_text(min(min(i, n), 7)), "min(7, i, n)");
}

}  // namespace
}  // namespace dojo
