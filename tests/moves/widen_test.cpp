#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kNarrowProduct = R"(
kernel k(x: f32[N, 6], w: bf16[6, 8]) -> y: f32[N, 8]:
    for i in 0..N:
        for j in 0..8:
            total: f32 = 0
            for r in 0..6:
                term = x[i, r] * w[r, j]
                total += term
            y[i, j] = total
)";

const std::string kNarrowTemporaries = R"(
kernel k(x: i32[8]) -> y: i32[8]:
    low: i8[8]
    total: i8 = 0
    wide: i32[8]
    for i in 0..8:
        low[i] = x[i] * 100
        total += x[i]
        wide[i] = x[i]
        y[i] = low[i] + total + wide[i]
)";

TEST(Widen, APanelKeepsItsTypeUntilThen) {
  EXPECT_THAT(after(kNarrowProduct, {"pack term i r j"}), Shows({"w.packed: bf16[6, 8]"}));
  EXPECT_THAT(after(kNarrowProduct, {"pack term i r j", "widen w.packed"}),
              Shows({"w.packed: f32[6, 8]"}));
}

TEST(Widen, AStoreStillNarrows) {
  EXPECT_THAT(after(kNarrowTemporaries, {"widen low"}), Shows({"low: i32[8]", "i8(x[i] * 100)"}));
}

TEST(Widen, Refusals) {
  EXPECT_THAT(refusal(kNarrowTemporaries, {"widen total"}), HasSubstr("accumulates"));
  EXPECT_THAT(refusal(kNarrowTemporaries, {"widen wide"}), HasSubstr("the type that it has"));
}

}  // namespace
}  // namespace dojo::moves_test
