#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

std::string with_loop(const std::string& head, const std::string& body) {
  return "kernel k(a: f64[N, N], inout c: f64[N, N], at: i32[N]):\n for n in " + head + ":\n" +
         body;
}

TEST(Close, TurnsAnAccumulationIntoASum) {
  EXPECT_THAT(after(with_loop("0..N", "  c[i, j] += a[i, n] * a[n, j]"), {"close n"}),
              Shows({"c[i, j] += sum[n](a[i, n] * a[n, j])"}));
  EXPECT_THAT(
      after(with_loop("N - 1..-1 step -1", "  c[0, j] max= a[n, j] for j in n..N"), {"close n"}),
      Shows({"max= max[n in 0..j + 1](a[n, j])"}));
}

TEST(Close, GivesTemporariesARowForEachIteration) {
  const std::string body =
      "  t[j] = sum[k](a[k, n] * a[k, n + j]) for j in 0..N - n\n"
      "  c[n, n + j] = t[j] for j in 0..N - n\n"
      "  c[n + j, n] = t[j] for j in 0..N - n\n";
  EXPECT_THAT(after(with_loop("0..N", body), {"close n"}),
              Shows({"t: f64[N, N]", "t[n, j - n] = sum[k](a[k, n] * a[k, j])"}));
}

TEST(Close, LetsAStatementOverwriteWhatItHasRead) {
  const std::string body = "  c[n, j] += sum[k in n + 1..N](a[k, n] * c[k, j])";
  EXPECT_THAT(after(with_loop("0..N", body), {"close n"}), Lacks("for n in 0..N:"));
  EXPECT_THAT(refusal(with_loop("N - 1..-1 step -1", body), {"close n"}), HasSubstr("writes"));
}

TEST(Close, RefusesWhatWouldChangeOrder) {
  EXPECT_THAT(refusal(with_loop("1..N", "  t[j] = c[n - 1, j]\n  c[n, j] = 2 * t[j]"), {"close n"}),
              HasSubstr("writes"));
  EXPECT_THAT(refusal(with_loop("0..N", "  c[0, j] = a[n, j]"), {"close n"}), HasSubstr("writes"));
  EXPECT_THAT(refusal(with_loop("0..N", "  c[at[n], j] += a[n, j]"), {"close n"}),
              HasSubstr("checked"));
}

}  // namespace
}  // namespace dojo::moves_test
