#include <unistd.h>

#include <array>

#include "dojo/dojo.h"
#include "support/expect_error.h"

namespace dojo {
namespace {

using testing::ElementsAre;

constexpr const char* kKernels = R"(
kernel times(x: f32[N], w: f32[N]) -> y: f32[N]:
    y[i] = x[i] * w[i]
kernel tally(inout total: f32[N], x: f32[N]) -> now: f32[N]:
    total[i] += x[i]
    now[i] = total[i]
)";

Model square() {
  return Model::from_text(std::string(kKernels) + R"(
model square(x: f32[2], const w: f32[2]) -> y: f32[2]:
    h = times(x, w)
    y = times(h, x)
)");
}

class Models : public testing::Test {
 protected:
  static Model counter() {
    ModelBuilder builder("counter", kKernels);
    const std::string weight = builder.weight("w", Type::F32, {"2"});
    const std::string total = builder.state("total", Type::F32, {"2"});
    builder.entry("scale");
    const std::string once =
        builder.call("times", {builder.input("x", Type::F32, {"2"}), weight})[0];
    builder.output("y", builder.call("times", {once, weight})[0], Type::F32, {"2"});
    builder.entry("count");
    const std::string input = builder.input("x", Type::F32, {"2"});
    builder.output("y", builder.call("tally", {total, input})[0], Type::F32, {"2"});
    return builder.finish();
  }

  static Tensor view(std::array<float, 2>& values) { return {values.data(), {2}}; }

  std::array<float, 2> w{2, 3};
  std::array<float, 2> x{1, 10};
  std::array<float, 2> total{};
  std::array<float, 2> y{};
};

TEST_F(Models, EntriesShareWeightsAndBoundState) {
  const Kernel library = counter().bind("w", view(w)).compile().bind("total", view(total));
  EXPECT_THAT(library.entries(), ElementsAre("scale", "count"));
  library.entry("scale")({view(x), view(y)});
  EXPECT_THAT(y, ElementsAre(4, 90));
  library({view(x), view(y)});
  library({view(x), view(y)});
  EXPECT_THAT(y, ElementsAre(2, 20));
  EXPECT_EQ(total, y);
}

TEST_F(Models, TextReadsBackWithMoves) {
  for (const Model& model : {counter(), counter().with_moves()}) {
    EXPECT_EQ(Model::from_text(model.text()).text(), model.text());
  }
  EXPECT_THAT(counter().weights(), ElementsAre("w"));
}

TEST_F(Models, AGradientKeepsTheOtherWeights) {
  std::array<float, 2> seed{1, 1};
  square().bind("w", view(w)).gradient({"x"}).compile()({view(x), view(seed), view(y)});
  EXPECT_THAT(y, ElementsAre(4, 60));
}

TEST_F(Models, AnOutlineCanBeChangedAndReadBack) {
  Outline outline = square().outline();
  EXPECT_EQ(Model::from_text(outline.text()).text(), square().text());
  EXPECT_EQ(outline.parameters[1].role, Outline::Role::Weight);
  EXPECT_THAT(outline.lines[0].results[0].shape, ElementsAre("2"));
  outline.lines[1].arguments[1] = "w";
  Model::from_text(outline.text()).bind("w", view(w)).compile()({view(x), view(y)});
  EXPECT_THAT(y, ElementsAre(x[0] * w[0] * w[0], x[1] * w[1] * w[1]));
}

TEST_F(Models, HintsShapeAGradient) {
  const auto slopes_with = [&](const GradientHints& hints) {
    std::array<float, 2> seed{1, 1};
    square()
        .bind("w", view(w))
        .gradient({"x"}, false, "", hints)
        .compile()({view(x), view(seed), view(y)});
    return y;
  };
  EXPECT_THAT(slopes_with({.has_finite_products = true}), ElementsAre(4, 60));
  EXPECT_THAT(slopes_with({.rules = R"(
kernel times_grad(a: f32[N], b: f32[N], seed: f32[N]) -> (d_a: f32[N], d_b: f32[N]):
    d_a[i] = 3 * seed[i]
    d_b[i] = seed[i]
)"}),
              ElementsAre(10, 10));
  EXPECT_THAT([&] { slopes_with({.rules = "kernel times_grad(a: f32[N]):\n    pass\n"}); },
              FailsWith("the rule times_grad should start: kernel times_grad("));
}

TEST_F(Models, AnExportedLibraryLoads) {
  const std::filesystem::path directory =
      testing::TempDir() + "dojo-load-" + std::to_string(::getpid());
  counter().bind("w", view(w)).compile().export_library(directory);
  Kernel::load(directory).entry("scale")({view(total), view(x), view(y)});
  EXPECT_THAT(y, ElementsAre(4, 90));
  std::filesystem::remove_all(directory);
}

TEST_F(Models, MistakesAreNamed) {
  EXPECT_THAT([] { counter().compile(); }, FailsWith("w"));
  EXPECT_THAT([&] { counter().bind("v", view(w)); }, FailsWith("no weight or input 'v'"));
  EXPECT_THAT([] { counter().gradient({"x"}, false, "run"); }, FailsWith("has no entry 'run'"));
  ModelBuilder builder("empty", kKernels);
  EXPECT_THAT([&] { builder.input("x", Type::F32, {}); }, FailsWith("entry"));
}

}  // namespace
}  // namespace dojo
