// Ranges, temporaries, sizes and names: each text beside the explicit one that it stands for.
#include <gtest/gtest.h>

#include "reading.h"

namespace dojo {
namespace {

const std::string kMatrices = "kernel f(x: f32[N, M], bin: i32[N], inout y: f32[N, M]):\n";

void expect_same(const std::string& body, const std::string& explicit_body) {
  const Program program = elaborated(kMatrices + body);
  EXPECT_TRUE(program == elaborated(kMatrices + explicit_body)) << to_text(program);
}

TEST(Ranges, ComeFromLoneSubscripts) {
  expect_same(" y[i, j] = 0", " y[i, j] = 0 for i in 0..N, j in 0..M");
  expect_same(" y[bin[i], 0] += 1", " y[bin[i], 0] += 1 for i in 0..N");
  expect_same(" s = sum[i, j](x[i, j])", " s = sum[i in 0..N, j in 0..M](x[i, j])");
  expect_same(" s = sum[i, j in 0..bin[i]](j)", " s = sum[i in 0..N, j in 0..bin[i]](j)");
}

TEST(Ranges, ASubscriptInABoundDoesNotOverruleOthers) {
  const std::string head = "kernel f(ptr: i32[N + 1], v: f32[Z]) -> y: f32[N]:\n";
  const std::string rows = " y[i] = sum[p in ptr[i]..ptr[i + 1]](v[p])";
  EXPECT_TRUE(read_program(head + rows) == read_program(head + rows + " for i in 0..N"));
}

TEST(Ranges, NestAsTheLeftSideDoesUnlessWrittenOtherwise) {
  expect_same(" y[i, j] = 0 for i in 1..N", " y[i, j] = 0 for i in 1..N, j in 0..M");
  expect_same(" y[i, j] = 0 for i in 0..j", " y[i, j] = 0 for j in 0..M, i in 0..j");
  expect_same(" y[i, j] += k for k in 0..3", " y[i, j] += k for i in 0..N, j in 0..M, k in 0..3");
  const Program program = elaborated(kMatrices + " y[i, j] = 0 for j in 0..M, i in 0..N");
  EXPECT_EQ(program.body[0].as<Assign>()->ranges[0].name, "j");
}

TEST(Ranges, AnInnerIndexOfTheSameNameIsAnother) {
  expect_same(" t[i] = x[i, 0] / sum[i](x[0, i])",
              " t[i] = x[i, 0] / sum[i_2 in 0..M](x[0, i_2]) for i in 0..N");
  expect_same(" t = sum[t](x[t, 0])", " t = sum[t_2](x[t_2, 0])");
}

TEST(Temporaries, RunToTheEndOfTheirIndices) {
  expect_same(" t[j, i] = x[i, j]", " t: f32[M, N]; t[j, i] = x[i, j]");
  expect_same(" t[i] = i for i in 2..N - 1", " t: i64[N - 1]; t[i] = i for i in 2..N - 1");
  expect_same(" t[i] = 1.0 for i in N - 1..-1 step -1",
              " t: f64[N]; t[i] = 1 for i in N - 1..-1 step -1");
  expect_same(" t[i, j] = x[i, 0] for j in 0..i + 1",
              " t: f32[N, N]; t[i, j] = x[i, 0] for j in 0..i + 1");
  expect_same(" t: f32[N, 2] = 0", " t: f32[N, 2]; t[i0, i1] = 0");
}

TEST(Names, RepeatsGetSuffixes) {
  expect_same(" for i in 0..N: t = i\n for i in 0..M: t = i",
              " for i in 0..N: t = i\n for i_2 in 0..M: t_2 = i_2");
  expect_same(" y[0, 0] = 1; y[0, 0] = 2 as y_2; y[0, 0] = 3",
              " y[0, 0] = 1 as y; y[0, 0] = 2 as y_2; y[0, 0] = 3 as y_3");
}

TEST(Names, WordsOfTheNotationAreFreeForArrays) {
  for (const std::string name :
       {"stream", "prefetch", "require", "strict",   "size",   "sizes", "pass",
        "step",   "as",       "vector",  "parallel", "kernel", "inout", "exp",
        "sum",    "max",      "f32",     "int",      "y0",     "größe", "σ"}) {
    const Program program =
        read_program(fmt::format("kernel {0}(x: f32[N]) -> {0}: f32[N]:\n"
                                 "  {0}[i] = exp(x[i])\n"
                                 "  {0}[i] max= sum[j]({0}[j])\n",
                                 name));
    EXPECT_EQ(program.parameters[1].buffer.name, name);
    EXPECT_EQ(program.body.size(), 2U) << name;
  }
}

TEST(Sizes, NamedOnesAreSubstitutedAway) {
  expect_same(" size half = (N + 1) // 2\n t: f32[half * 2]", " t: f32[(N + 1) // 2 * 2]");
  expect_same(" for i in 0..N:\n  size end = min(i + 4, N)\n  t: f32[end]",
              " for i in 0..N:\n  t: f32[min(i + 4, N)]");
}

TEST(Sizes, ShapesMayUseNamedOnes) {
  EXPECT_TRUE(elaborated("kernel f(x: f32[N]) -> y: f32[P]:\n size pad = 2\n size P = N + pad") ==
              elaborated("kernel f(x: f32[N]) -> y: f32[N + 2]: pass"));
}

TEST(Sizes, AParameterIsNotAnOpenSize) {
  const Program program = elaborated("kernel f(x: f32[n, K], n: size) -> y: f32[J, K]: pass");
  EXPECT_EQ(program.sizes, (std::vector<std::string>{"K", "J"}));
}

TEST(Locations, PointAtStatementsAndAccesses) {
  const Program program = elaborated(kMatrices + "  # größe\n  größe = x[0, 0]");
  const Location statement = program.body[1].location();
  const Location access = program.body[1].as<Assign>()->value.as<Load>()->access.location;
  EXPECT_EQ(notation::place(statement), "3:3");
  EXPECT_EQ(notation::place(access), "3:11");
  EXPECT_EQ(program.file, "t.dojo");
}

TEST(Layout, EveryVariantReadsAsTheCleanText) {
  const Program clean = read_program(
      "kernel f(x: f32[N]) -> y: f32[N]:\n    for i in 0..N:\n        y[i] = x[i] + 1\n");
  for (const std::string text : {
           "\xEF\xBB\xBFkernel f(x: f32[N]) -> y: f32[N]:\n for i in 0..N:\n  y[i] = x[i] + 1",
           "kernel f(x: f32[N]) -> y: f32[N]:\r\n for i in 0..N:\r\n  y[i] = x[i] + 1\r\n",
           "kernel f(x: f32[N]) -> y: f32[N]:\r for i in 0..N:\r  y[i] = x[i] + 1\r",
           "kernel\tf(x:\tf32[N]) -> y: f32[N]:\n\tfor i in 0..N:\n\t\ty[i] = x[i] + 1\t\n\t\n",
           "# é\nkernel f(x: f32[N]) -> y: f32[N]: # \xE9\n for i in 0..N:\n# (\n  y[i] = x[i] + 1 "
           "# ü",
           "kernel f(\n  x: f32[N],  # in\n) -> (y: f32[N],):\n for i in 0..N:\n  y[i] = (x[i]\n+ "
           "1)",
           "kernel f(x: f32[N]) -> y: f32[N]:\n for i in 0..N:\n  y[i] = x[i] \\\r\n + 1",
           "\n    kernel f(x: f32[N]) -> y: f32[N]:\n        for i in 0..N: y[i] = x[i] + 1;\n    ",
       }) {
    EXPECT_TRUE(read_program(text) == clean) << text;
  }
}

}  // namespace
}  // namespace dojo
