#include "core/analysis/constant_work.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "moves/playing.h"

namespace dojo::moves_test {
namespace {

const std::string kPanels = R"(
kernel k(x: f32[N, 6], const w: f32[6, 8], v: f32[6, 8]) -> y: f32[N, 8]:
    for i in 0..N:
        for j in 0..8:
            p[r] = w[r, j] * 2
            q[r] = v[r, j]
            s[r] = w[r, j] * f32(N)
            y[i, j] = sum[r](x[i, r] * p[r] + q[r] * s[r])
)";

TEST(Bake, KeepsOnlyTheLoopsThatChangeTheTemporary) {
  EXPECT_THAT(after(kPanels, {"bake p"}),
              Shows({"p: f32[8, 6]", "for p.bake in 0..8", "for i in", "p[j, r]"}));
}

TEST(Bake, LeavesNothingOfTheConstantToEachCall) {
  const Stages stages = stages_of(read_program(after(kPanels, {"bake p"})));
  ASSERT_EQ(stages.prepared.size(), 1U);
  EXPECT_THAT(to_text(stages.prepare), Shows({"const w", "-> p: f32[8, 6]", "* 2"}));
  EXPECT_THAT(to_text(stages.run), Lacks("* 2"));
}

TEST(Bake, Refusals) {
  EXPECT_THAT(refusal(kPanels, {"bake q"}), HasSubstr("uses v, which is not constant"));
  EXPECT_THAT(refusal(kPanels, {"bake s"}), HasSubstr("depends on the size N"));
  EXPECT_THAT(refusal(kPanels, {"bake p", "bake p"}), HasSubstr("already"));
}

}  // namespace
}  // namespace dojo::moves_test
