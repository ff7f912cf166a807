// Each bad input, beside the place and the message that it gets.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reading.h"

namespace dojo {
namespace {

using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

const std::string kHead = "kernel f(x: f32[N], w: f32[M, N], n: i32) -> y: f32[N]:\n ";

void expect_errors(const std::string& head, const Cases& cases) {
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of(head + text), HasSubstr(message)) << text.substr(0, 200);
  }
}

TEST(Errors, ShowTheLineWithACaret) {
  EXPECT_EQ(error_of("kernel f(größe: f32) -> y: f32:\r\n\ty = größe + grösse # \xE9\x1B\r\n"),
            "t.dojo:2:14: error: unknown name 'grösse'; did you mean 'größe'?\n"
            "\ty = größe + grösse # ??\n"
            "\t            ^");
}

TEST(Errors, MayFollowALongName) {
  EXPECT_THAT(error_of(kHead + "longer_than_a_short_string = nonesuch(1)"), HasSubstr("nonesuch"));
}

TEST(Errors, ShowOnlyPartOfALongLine) {
  const std::string message =
      error_of(kHead + "t = " + repeated("1 + ", 500) + "$" + repeated(" + 1", 500));
  EXPECT_THAT(message, HasSubstr("1 + $ + 1"));
  EXPECT_LT(message.size(), 400U);
}

TEST(Errors, Encodings) {
  using namespace std::string_literals;
  expect_errors("", {
                        {"\xFF\xFEk\0e\0"s, "t.dojo: error: the file is UTF-16; save it as UTF-8"},
                        {"\0k\0e\0r"s, "the file is UTF-16"},
                        {"\x93NUMPY\x01\0"s, "t.dojo: error: the file is binary"},
                        {"kernel gr\xF6sse():", "1:10: error: this is not valid UTF-8"},
                        {"kernel\xC2\xA0"
                         "f():",
                         "1:7: error: unexpected character U+00A0"},
                        {kHead + "t = 1 − 2", "2:8: error: unexpected character U+2212"},
                    });
}

TEST(Errors, Signatures) {
  expect_errors(
      "",
      {
          {"", "1:1: error: expected 'kernel', found the end of the file"},
          {"kernal f(): pass",
           "1:1: error: expected 'kernel', found 'kernal'; did you mean 'kernel'?"},
          {"kernel f(x: f23[N]): pass", "found 'f23'; did you mean 'f32'?"},
          {"kernel f(x: float): pass", "1:13: error: expected a type (f64, f32, bf16"},
          {"kernel f(x): pass", "1:11: error: expected ':' and a type"},
          {"kernel f(inuot x: f32): pass", "did you mean 'inout'?"},
          {"kernel f(in: f32): pass", "1:10: error: 'in' is a reserved word"},
          {"kernel f() -> f32[N]: pass", "1:15: error: expected a named result"},
          {"kernel f() -> a: f32, b: f32: pass", "1:21: error: several results go in parentheses"},
          {"kernel f(x: f32, x: f32): pass", "1:18: error: 'x' already names a scalar, at 1:10"},
          {"kernel f(n: i32, x: f32[n]): pass", "1:10: error: 'n' is used as a size at 1:25"},
          {"kernel f(x: f32[-1]): pass", "1:17: error: a dimension cannot be negative"},
          {"kernel f(x: f32[N / 2]): pass",
           "1:19: error: a dimension must be an integer, but this is f64; divide with '//'"},
          {"kernel f(x: f32[N ** 2]): pass", "a dimension may use only + - * // % min max"},
          {"kernel f(x: f32[]): pass", "1:16: error: these brackets are empty"},
          {"kernel f(): pass\nkernel f(): pass", "2:8: error: 'f' already names a kernel, at 1:8"},
          {"kernel f()\n pass", "1:11: error: expected ':', found the end of the line"},
          {"kernel f():\n", "expected an indented block, found the end of the file"},
      });
}

TEST(Errors, Syntax) {
  expect_errors(
      kHead,
      {
          {"t = (1 +\n 2", "2:6: error: this '(' is never closed"},
          {"t = x[0)", "2:9: error: this ')' does not match the '[' at 2:7"},
          {"t = 1)", "2:7: error: this ')' closes nothing"},
          {"t = 1 +", "2:9: error: expected a value, found the end of the line"},
          {"t = 1.0f", "2:6: error: this is not a valid number"},
          {"t = 9223372036854775808", "2:6: error: this number does not fit i64"},
          {"t = 1e999", "2:6: error: this number does not fit f64"},
          {"t = n && n", "2:8: error: write 'and' instead of '&&'"},
          {"t = 1 if n", "expected 'else'"},
          {"t = w[0][0]", "2:10: error: subscripts share one pair of brackets"},
          {"t = x[1:]", "2:9: error: there are no slices"},
          {"t = 1\n   u = 2", "3:4: error: expected a statement, found an indented line"},
          {"t = 1\n\tu = 2", "3:2: error: this line mixes tabs and spaces"},
          {"if n:\n     t = 1\n   u = 2",
           "4:4: error: this indentation matches no enclosing block"},
          {"else:\n  pass", "2:2: error: this 'else' follows no 'if'"},
          {"if n = 1: pass", "2:7: error: write '==' to compare"},
          {"fro i in 0..N: pass",
           "2:2: error: expected a statement, found 'fro'; did you mean 'for'?"},
          {"for i in range(N): pass", "expected a range such as 0..N"},
          {"for i in 0..N, j in 0..M: pass", "2:15: error: a 'for' block has one index"},
          {"for i in 0..N paralel: pass", "did you mean 'parallel'?"},
          {"for i in 0..N vector(0): pass", "2:23: error: a mark's factor is a whole number"},
          {"for i in 0..N: require N > 0",
           "2:17: error: 'require' belongs at the top of the kernel"},
          {"y[i] %= 2", "2:7: error: expected '=', '+=', '-=', '*=', '/=', 'max=' or 'min='"},
          {"return y", "2:2: error: there is no 'return'"},
      });
}

TEST(Errors, Names) {
  expect_errors(
      kHead,
      {
          {"y[i] = xx[i]", "2:9: error: unknown name 'xx'; did you mean 'x'?"},
          {"total = 1; y[i] = totla", "unknown name 'totla'; did you mean 'total'?"},
          {"y[i] = m", "unknown name 'm'; did you mean 'M'?"},
          {"y[i] = epx(x[i])", "2:9: error: unknown function 'epx'; did you mean 'exp'?"},
          {"t = smu[i](x[i])", "2:6: error: unknown reduction 'smu'; did you mean 'sum'?"},
          {"t = mean[i](x[i])", "there are sum, prod, max, min, argmax, argmin"},
          {"t = sum(x)", "2:6: error: 'sum' needs indices"},
          {"t = max(x)", "'max' takes at least 2 arguments, not 1; to reduce, write max[j](...)"},
          {"t = exp(1, 2)", "2:6: error: 'exp' takes 1 argument, not 2"},
          {"t = x(0)", "2:6: error: 'x' is an array, not a function"},
          {"t = N[0]", "2:6: error: 'N' is a size (see 1:17), not an array"},
          {"x[i] = 0", "2:2: error: 'x' is an input; to write it, declare it as 'inout x'"},
          {"t += 1", "2:2: error: unknown name 't'; give it a value before updating it"},
          {"if n: t = 1\n y[i] = t",
           "3:9: error: 't' was declared at 2:8, in a block that has ended"},
          {"t = sum[w](x[w])", "2:10: error: 'w' already names an array, at 1:21"},
          {"x: f32[N]", "2:2: error: 'x' already names an array, at 1:10"},
          {"t = sum[i, i](x[i])", "2:13: error: 'i' already names an index, at 2:10"},
      });
}

TEST(Errors, ShapesAndRanges) {
  expect_errors(
      kHead,
      {
          {"y[i] = w[i, 0]",
           "2:11: error: shapes disagree: 'i' runs to M in 'w' here, but to N in 'y' at 2:4"},
          {"y[i] = w[i]", "2:9: error: 'w' has 2 dimensions (see 1:21), but 1 subscript here"},
          {"y = x", "2:2: error: 'y' has 1 dimension (see 1:46), but 0 subscripts here"},
          {"t[i] = x[i + 1]",
           "2:4: error: 'i' has no range, since it subscripts no dimension alone"},
          {"y[i] = w[k, i]", "2:11: error: unknown name 'k'; an index must be on the left"},
          {"t[i + 1] = x[i]",
           "2:2: error: unknown name 't'; a new temporary takes its shape from plain indices"},
          {"t[i] = 0 for i in 0..n", "2:4: error: 'i' runs to n, which the sizes do not bound"},
          {"t: f32[n]", "2:9: error: a dimension may use only"},
          {"t = argmax[i, j](w[i, j])", "2:16: error: 'argmax' takes one index"},
          {"for i in 0..N step 0: pass",
           "2:21: error: a step must be an integer constant other than 0"},
          {"for i in 0..N step M: pass", "2:21: error: a step must be an integer constant"},
          {"require n > 0", "2:2: error: a requirement may use only sizes"},
          {"prefetch x[n]", "2:11: error: the subscripts of a prefetch cannot read an array"},
      });
}

TEST(Errors, Types) {
  expect_errors(kHead,
                {
                    {"t: i32 = x[0]",
                     "2:11: error: 't' holds i32, but this value is f32; convert it with i32(...), "
                     "or declare 't' as f32"},
                    {"t: u8 = 1.0", "'t' holds u8, but this value is f64"},
                    {"t = x[x[0]]", "2:8: error: a subscript must be an integer, but this is f32"},
                    {"t = x[n > 0]", "a subscript must be an integer, but this is bool"},
                    {"t = x[0] & 1", "2:11: error: '&' takes integers, not f32"},
                    {"t = n % 5000000000", "2:8: error: 5000000000 does not fit i32"},
                    {"t = 10 ** 20", "2:9: error: this constant does not fit i64"},
                    {"t = 1 << 64", "2:8: error: a shift is by 0 to 63 bits, not 64"},
                    {"t = x[N * 4000000000 * 4000000000]",
                     "2:2: error: a size or subscript overflows 64 bits"},
                    {"t = True; t += True", "2:12: error: 't' holds bool, which cannot accumulate"},
                });
}

TEST(Errors, Calls) {
  const std::string callees =
      "kernel dot(a: f32[K], b: f32[K]) -> s: f32: s = sum[k](a[k] * b[k])\n"
      "kernel zero(inout a: f32[K]): a[k] = 0\n"
      "kernel ones() -> a: f32[K]: a[k] = 1\n"
      "kernel even(k: size): require k % 2 == 0\n";
  expect_errors(
      callees + kHead,
      {
          {"t: f32[M] = 0; s = dot(x, t)",
           "6:28: error: shapes disagree: dimension 0 is M here, but 'dot' wants N for 'b' at "
           "1:23; "
           "the shape at 6:25 makes its K equal N"},
          {"s = dot(x)", "6:6: error: 'dot' takes 2 arguments (see 1:8), not 1"},
          {"s, t = dot(x, x)", "6:9: error: 'dot' gives 1 result (see 1:8), not 2"},
          {"s = dot(x, w)", "6:13: error: 'dot' wants 1 dimension for 'b' at 1:23, but 'w' has 2"},
          {"s = dot(x, x + 1)", "'dot' wants an array for 'b'"},
          {"t: f64[N] = 0; s = dot(x, t)", "'dot' wants f32 for 'b' at 1:23, but 't' holds f64"},
          {"s = 1 + dot(x, x)", "6:10: error: a call of the kernel 'dot' must stand alone"},
          {"y[i] = dot(x, w[i])",
           "6:18: error: unknown name 'i'; a call has no indices of its own"},
          {"s = dto(x, x)", "unknown function 'dto'; did you mean 'dot'?"},
          {"zero(x)", "6:7: error: 'x' is an input"},
          {"t = ones()", "6:6: error: the size K of 'ones' does not follow from the shapes"},
          {"even(3)", "6:2: error: in this call, at 4:23: this requirement is not met"},
          {"even(-2)", "6:2: error: this call makes the size k of 'even' negative"},
          {"for i in 0..N: even(i)", "which depends on a loop's index"},
          {"y = f(x, w, n)", "6:6: error: a kernel cannot call itself"},
          {"a, b = 1", "only a call of a kernel can have several targets"},
          {"exp(1)", "only a call of a kernel can have nothing to assign to"},
      });
}

TEST(Errors, FromTheAnalysesAlsoGetAPlace) {
  expect_errors(kHead, {
                           {"y[i] = x[N]", "t.dojo:2:9: error: "},
                           {"y[0] = 0\n for i in 1..N parallel: y[i] = y[i - 1]", "t.dojo:3:"},
                       });
}

/// Lines numbered from 1, in which `{0}` is the line's number and `{1}` the one before.
std::string numbered(std::string_view line, int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) {
    text += fmt::format(fmt::runtime(line), i, i - 1);
  }
  return text;
}

TEST(Limits, AreRefused) {
  expect_errors(
      kHead,
      {
          {std::string(5 << 20, '#'), "t.dojo: error: the file is larger than the limit of 4 MiB"},
          {repeated("t", 1001) + " = 1", "this name is longer than the limit of 1000 bytes"},
          {"t = " + repeated("(", 20000), "brackets nest deeper than the limit of 200"},
          {"t = n" + repeated(" + n", 20000), "more than the limit of 1000 operations"},
          {"t = n" + repeated(" ** n", 20000), "more than the limit of 1000 operations"},
          {"t = n" + repeated(" < n", 20000), "more than the limit of 1000 operations"},
          {"t = " + repeated("-+", 20000) + "n", "more than the limit of 1000 operations"},
          {"t = " + repeated("n if n else ", 20000) + "n",
           "more than the limit of 1000 operations"},
          {"t = max(n" + repeated(", n", 20000) + ")", "more than the limit of 1000 operations"},
          {"t = " + repeated("(0 < ", 90) + "n" + repeated(" < 1)", 90),
           "more than the limit of 2000000 operations"},
          {"if n: pass\n" + repeated(" elif n: pass\n", 5000),
           "blocks nest deeper than the limit of 200"},
          {"t: f32[" + repeated("1, ", 33) + "]", "an array has at most 32 dimensions, not 33"},
          {"t = sum[" + numbered("i{0} in 0..2, ", 33) + "](1)",
           "more than the limit of 32 indices"},
          {"size s0 = N + M\n" + numbered(" size s{0} = s{1} * s{1}\n", 60),
           "more than the limit of 2000 parts"},
          {"size s0 = N\n" + numbered(" size s{0} = s{1} // (s{1} + 1)\n", 60),
           "more than the limit of 2000 parts"},
          {"t = x[" + numbered("(i64(x[{0}]) + N) * ", 60) + "1]",
           "more than the limit of 2000 parts"},
      });
  expect_errors("kernel k0(): pass\n",
                {
                    {numbered("kernel k{0}(): k{1}(); k{1}()\n", 60),
                     "more than the limit of 20000 statements"},
                    {"kernel k1():\n" +
                         [] {
                           std::string nest;
                           for (std::size_t depth = 1; depth <= 150; ++depth) {
                             nest += std::string(depth, ' ') + "if True:\n";
                           }
                           nest += std::string(151, ' ');
                           return nest + "k0()\nkernel k2():\n" + nest + "k1()\n";
                         }(),
                     "blocks and calls nest deeper than the limit of 200"},
                });
}

TEST(Limits, AreAboveWhatUsersWrite) {
  for (const std::string& body : {"t = x[0]" + repeated(" + x[0]", 990),
                                  "t = " + repeated("exp(", 190) + "x[0]" + repeated(")", 190),
                                  "t = " + repeated("n if n > 0 else ", 900) + "n",
                                  "t = 0\n" + repeated(" t += n\n", 5000)}) {
    const Program program = elaborated(kHead + body);
    EXPECT_TRUE(elaborated(to_text(program)) == program);
  }
}

}  // namespace
}  // namespace dojo
