// On random quasi-affine programs, most of them wrong, make_safe() agrees with the interpreter.
#include "core/analysis/safety.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/analysis/uses.h"
#include "core/interpreter/interpret.h"
#include "core/ir/print.h"
#include "frontend/notation/elaborate.h"
#include "frontend/notation/parse.h"
#include "property/random.h"

namespace dojo::property {
namespace {

constexpr int kPrograms = 300;
constexpr int kLargestSize = 7;

std::string random_source(Random& random) {
  const auto size = [&] { return random.pick({"N", "N", "N", "M", "N + 1", "N + M", "3"}); };
  const auto range = [&] {
    return random.pick({"0..N", "0..N", "0..N", "0..M", "1..N", "0..N + 1", "N - 1..-1 step -1",
                        "0..N step 2", "0..min(N, M)", "0..N // 2", "0..2"});
  };
  const auto subscript = [&] {
    return random.pick({"i", "i", "i", "i", "i", "i", "i - 1", "i + 1", "N - 1 - i", "2 * i",
                        "i // 2", "i % 3", "0", "M", "max(i - 1, 0)", "min(i, M - 1)"});
  };
  const auto guard = [&] { return random.pick({"i > 0", "i < M", "i % 2 == 0", "i + 1 != N"}); };
  // The parts of a braced list are evaluated in order.
  const auto join = [](std::initializer_list<std::string> parts) {
    std::string text;
    for (const std::string& part : parts) {
      text += part;
    }
    return text;
  };
  std::string source = join({"kernel k(N: size, M: size, x: f32[", size(), "]) -> y: f32[", size(),
                             "]:\n    t: f32[", size(), random.percent(60) ? "] = 0\n" : "]\n"});
  for (auto left = random.between(1, 3); left > 0; --left) {
    std::string value = join({random.pick({"x", "x", "t", "y"}), "[", subscript(), "]"});
    if (random.percent(40)) value = join({value, " if ", guard(), " else 0"});
    const std::string target = join({left == 1 || random.percent(50) ? "y[" : "t[", subscript()});
    const std::string assign = join({target, random.percent(10) ? "] += " : "] = ", value});
    source += random.percent(50) ? join({"    ", assign, " for i in ", range(), "\n"})
                                 : join({"    for i in ", range(), ":\n        ", assign, "\n"});
  }
  return source;
}

bool runs(const Program& program, const Sizes& sizes) {
  Arguments arguments{sizes};
  for (const auto& [buffer, role, location, is_constant, has_parts] : program.parameters) {
    if (role == Role::Size) continue;
    const Array array(buffer.type, {evaluate(buffer.shape[0], sizes).value()});
    std::fill_n(array.data(), array.bytes(), std::byte{0});
    arguments.arrays[buffer.name] = array;
  }
  try {
    interpret(program, arguments);
  } catch (const Error&) {
    return false;
  }
  return true;
}

void expect_exact_requirements(const Program& program, const Program& safe) {
  for (const Use& use : uses_in(safe.body)) {
    EXPECT_FALSE(use.access.checked) << to_text(use.access);
  }
  for (int n = 0; n <= kLargestSize; ++n) {
    for (int m = 0; m <= kLargestSize; ++m) {
      const Sizes sizes{{"N", n}, {"M", m}};
      const bool is_accepted = std::ranges::all_of(safe.requirements, [&](const Expr& condition) {
        return holds(condition, sizes).value();
      });
      ASSERT_EQ(is_accepted, runs(program, sizes)) << n << ", " << m << "\n" << to_text(safe);
    }
  }
  EXPECT_TRUE(make_safe(safe) == safe) << to_text(make_safe(safe));
}

TEST(Property, RequirementsHoldJustWhereTheInterpreterSucceeds) {
  int with_requirements = 0;
  int refused = 0;
  for (int seed = 0; seed < kPrograms; ++seed) {
    Random random(seed);
    const std::string source = random_source(random);
    SCOPED_TRACE(source);
    const Program program =
        notation::elaborate(notation::parse(source).kernels, "k", {}).kernels.back();
    try {
      const Program safe = make_safe(program);
      expect_exact_requirements(program, safe);
      with_requirements += safe.requirements.empty() ? 0 : 1;
    } catch (const SourceError& error) {
      // It may still work at sizes so small that its loops hardly run.
      for (const int m : {20, 21, 40, 41}) {
        EXPECT_FALSE(runs(program, {{"N", 20}, {"M", m}})) << error.what();
      }
      ++refused;
    }
  }
  EXPECT_GT(with_requirements, kPrograms / 20);
  EXPECT_GT(refused, kPrograms / 20);
}

}  // namespace
}  // namespace dojo::property
