#include <set>

#include "store/tasks.h"

namespace dojo {
namespace {

std::string fingerprint_of(const std::string& text) { return fingerprint(read_program(text)); }

TEST(Fingerprint, IgnoresNamesCommentsAndLayout) {
  EXPECT_EQ(fingerprint_of(kMatmul), fingerprint_of(kRenamedMatmul));
}

TEST(Fingerprint, IgnoresHowNamesSortInIndicesAndRequirements) {
  const auto text = [](const char* first, const char* second) {
    return fmt::format(
        "kernel f(x: f32[{0} * {1} + {0}], {0}x: i64[L], {1}x: i64[L]) -> y: f32[{0}, {1}]:\n"
        "    require {0} + 2 * {1} == L\n"
        "    y[{0}i, {1}i] = x[min({0}i, 2 * {1}i) + {0}x[{0}i + 1] + 3 * {1}x[{1}i + 1]]\n",
        first, second);
  };
  EXPECT_EQ(fingerprint_of(text("A", "B")), fingerprint_of(text("B", "A")));
}

TEST(Fingerprint, TellsEverythingElseApart) {
  const std::vector<std::string> bodies{
      "y[i, j] = a[i, j] - b[i, j]",
      "y[i, j] = b[i, j] - a[i, j]",
      "y[i, j] = a[j, i] - b[i, j]",
      "y[i, j] = a[i, j] + b[i, j]",
      "y[i, j] = a[i, j] + 0.0",
      "y[i, j] = a[i, j] + -0.0",
      "y[i, j] = f16(a[i, j])",
      "y[i, j] = bf16(a[i, j])",
      "y[i, j] = a[i, j]",
      "y[i, j] = a[i, j // 2]",
      "y[i, j] = a[i, j // 3]",
      "y[i, j] = a[i, min(i, j)]",
      "y[i, j] = a[i, max(i, j)]",
      "y[i, j] = sum[k](a[i, k])",
      "y[i, j] = max[k](a[i, k])",
      "y[i, j] = sum[k in 0..N step 2](a[i, k])",
      "strict\n    y[i, j] = a[i, j]",
      "require N > 4\n    y[i, j] = a[i, j]",
      "require N >= 4\n    y[i, j] = a[i, j]",
      "for i in 0..N:\n        y[i, j] = a[i, j]",
      "for i in 0..N parallel:\n        y[i, j] = a[i, j]",
      "for i in 0..N unroll(2):\n        y[i, j] = a[i, j]",
  };
  std::set<std::string> seen;
  for (const std::string& body : bodies) {
    const std::string text = "kernel f(a: f32[N, N], b: f32[N, N]) -> y: f32[N, N]:\n    " + body;
    EXPECT_TRUE(seen.insert(fingerprint_of(text)).second) << body;
  }
}

// Users' stores are keyed by these. If one changes, add a migration that computes the keys again.
TEST(Fingerprint, KeepsItsRecipe) {
  EXPECT_EQ(fingerprint_of(kMatmul), "fc76b5e5595c9777779de36afd779377");
  EXPECT_EQ(fingerprint_of("kernel f(x: f16[N], at: i32[N], inout h: f64[M], n: size) -> y: f32:\n"
                           "    require n < N\n"
                           "    h[at[i]] += exp(x[i]) if i % 2 == 0 else 0.5\n"
                           "    y = 0\n"
                           "    for t in 0..n unroll(2):\n"
                           "        prefetch x[t + 8]\n"
                           "        if x[t] > 0:\n"
                           "            s = argmax[j in 0..min(t, 4)](x[j // 2])\n"
                           "            y += s * t\n"),
            "645cc98a39b6caf35a7c077f7338605a");
}

}  // namespace
}  // namespace dojo
