// The gradients of random programs, under random plans, against differences.
#include <gtest/gtest.h>

#include "core/interpreter/interpret.h"
#include "core/ir/print.h"
#include "core/moves/move.h"
#include "frontend/notation/read.h"
#include "grad/differences.h"
#include "property/random.h"
#include "support/process.h"

namespace dojo::grad {
namespace {

using Words = std::vector<std::string>;

/// Every array has N elements along each axis, every index is within that, and values stay small.
class Author {
 public:
  explicit Author(std::uint64_t seed) : random_(seed) {}

  std::string kernel() {
    text_ =
        "kernel k(x: f64[N], w: f64[N, N], c: f64, at: i32[N], inout a: f64[N], "
        "inout b: f64[N, N]) -> y: f64[N]:\n require N >= 3\n";
    line("y[i] = " + value({"i"}, 1));
    arrays_.push_back({"y", 1});
    block({}, 2 + random_.below(3));
    return text_;
  }

 private:
  struct Tensor {
    std::string name;
    int rank = 0;
    bool is_input = false;
  };

  std::string fresh(const char* stem) { return fmt::format("{}{}", stem, ++names_); }
  void line(const std::string& text) { text_ += std::string(depth_, ' ') + text + '\n'; }

  std::string subscript(const Words& scope) {
    if (scope.empty() || random_.percent(8)) return random_.pick<std::string>({"0", "N - 1"});
    const std::string form =
        random_.pick<std::string>({"{}", "{}", "{}", "{}", "N - 1 - {}", "({} + 1) % N",
                                   "max({} - 1, 0)", "{} // 2", "at[{}]"});
    return fmt::format(fmt::runtime(form), random_.pick(scope));
  }

  static std::string element(const std::string& name, const Words& subscripts) {
    return subscripts.empty() ? name : fmt::format("{}[{}]", name, fmt::join(subscripts, ", "));
  }

  std::string any_element(const Tensor& tensor, const Words& scope) {
    Words subscripts(tensor.rank);
    std::ranges::generate(subscripts, [&] { return subscript(scope); });
    return element(tensor.name, subscripts);
  }

  std::string range(const std::string& index, const Words& scope) {
    const std::string outer = scope.empty() ? "1" : random_.pick(scope);
    const std::string form = random_.pick<std::string>(
        {"0..N", "0..N", "1..N - 1", "0..{} + 1", "{}..N", "N - 1..-1 step -1", "0..N step 2"});
    return index + " in " + fmt::format(fmt::runtime(form), outer);
  }

  /// Two values that might be one would tie, where differences say nothing.
  std::string condition(const Words& scope) {
    if (!scope.empty() && random_.percent(40)) return random_.pick(scope) + " % 3 != 1";
    return value(scope, 0) + " > 0.123";
  }

  std::string value(const Words& scope, int depth) {
    const int roll = depth == 0 ? 0 : random_.below(100);
    if (roll < 15) return any_element(random_.pick(arrays_), scope);
    if (roll < 30) {
      const std::string index = fresh("r");
      const std::string terms = range(index, scope);
      Words inside = scope;
      inside.insert(inside.end(), 2, index);
      const std::string word = random_.pick<std::string>({"sum", "sum", "prod", "max", "min"});
      return fmt::format("sin({}[{}]({}))", word, terms, value(inside, depth - 1));
    }
    if (roll < 38 && !scope.empty()) {
      const std::string index = random_.pick(scope);
      return fmt::format("(a[{0} - 1] * w[{0} - 1, {0}] if {0} > 0 else 0)", index);
    }
    const std::string first = value(scope, depth - 1);
    const std::string second = value(scope, depth - 1);
    if (roll < 46) return fmt::format("({} if {} else {})", first, condition(scope), second);
    const std::string form = random_.pick<std::string>(
        {"({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / (2 + cos({})))", "tanh({})",
         "max({}, {} + 0.0123)", "(0.5 * {})", "exp(-{} ** 2)"});
    return fmt::format(fmt::runtime(form), first, second);
  }

  void update(Words scope) {
    Tensor target = random_.pick(arrays_);
    while (target.is_input) {
      target = random_.pick(arrays_);
    }
    Words subscripts;
    Words ranges;
    for (int axis = 0; axis < target.rank; ++axis) {
      if (random_.percent(30)) {
        subscripts.push_back(subscript(scope));
        continue;
      }
      const std::string index = fresh("i");
      ranges.push_back(range(index, scope));
      scope.push_back(index);
      subscripts.push_back(subscript({index}));
    }
    const std::string form = random_.pick<std::string>(
        {"= sin({})", "= sin({})", "+= 0.3 * sin({})", "-= 0.3 * {}", "*= cos({})", "= 0.5 * {}"});
    line(fmt::format("{} {}{}{}", element(target.name, subscripts),
                     fmt::format(fmt::runtime(form), value(scope, random_.below(3))),
                     ranges.empty() ? "" : " for ", fmt::join(ranges, ", ")));
  }

  void define(Words scope) {
    const Tensor tensor{fresh("t"), random_.below(3), random_.percent(60)};
    Words indices(tensor.rank);
    std::ranges::generate(indices, [&] { return fresh("i"); });
    scope.insert(scope.end(), indices.begin(), indices.end());
    const std::string ranges = fmt::format(" for {} in 0..N", fmt::join(indices, " in 0..N, "));
    line(fmt::format("{} = sin({}){}", element(tensor.name, indices), value(scope, 2),
                     indices.empty() ? "" : ranges));
    arrays_.insert(arrays_.end(), 3, tensor);
  }

  void nested(const std::string& head, const Words& scope, bool may_break = false,
              const std::string& first = "pass") {
    const std::size_t visible = arrays_.size();
    line(head + ":");
    ++depth_;
    line(first);
    block(scope, random_.below(3));
    if (may_break && random_.percent(60)) {
      line("if " + condition(scope) + ": break");
      update(scope);
    }
    --depth_;
    arrays_.resize(visible);
  }

  void block(const Words& scope, int statements) {
    for (int count = 0; count < statements; ++count) {
      const int roll = random_.below(depth_ < 3 ? 100 : 60);
      if (roll < 30) {
        update(scope);
      } else if (roll < 60) {
        define(scope);
      } else if (roll < 82) {
        Words inside = scope;
        inside.push_back(fresh("n"));
        nested("for " + range(inside.back(), scope), inside, /*may_break=*/roll >= 76);
      } else if (roll < 88) {
        const std::string steps = fresh("steps");
        line(fmt::format("{}: i64 = {}", steps, random_.pick({0, 1, 2, 7})));
        nested(fmt::format("while {} > 0", steps), scope, /*may_break=*/true, steps + " -= 1");
      } else {
        nested("if " + condition(scope), scope);
        if (random_.percent(50)) nested("else", scope);
      }
    }
    update(scope);
  }

  property::Random random_;
  std::vector<Tensor> arrays_{{"x", 1, true}, {"w", 2, true}, {"c", 0, true}, {"a", 1}, {"b", 2}};
  std::string text_;
  std::size_t depth_ = 1;
  int names_ = 0;
};

Plan random_plan(const Program& program, const Sizes& sizes, std::uint64_t seed) {
  property::Random random(~seed);
  Plan plan;
  if (random.percent(30)) return plan;
  const Ledger ledger = Differentiator(program, float_parameters(program), false).ledger(sizes);
  for (const Item& item : ledger.items) {
    if (random.percent(50)) plan.remade.insert(item.name);
  }
  for (const TimeLoop& loop : ledger.loops) {
    if (random.percent(70)) plan.checkpoints[loop.name] = random.pick<Strides>({{1}, {2}, {3, 1}});
  }
  return plan;
}

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const auto text = environment_variable(name);
  return text ? std::stoull(*text) : usual;
}

TEST(Property, GradientsAgreeWithDifferences) {
  const std::uint64_t first = setting("DOJO_PROPERTY_SEED", 1);
  const std::uint64_t end = first + setting("DOJO_PROPERTY_CASES", 150);
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const std::string text = Author(seed).kernel();
    const Sizes sizes{{"N", 3 + seed % 2}};
    std::optional<std::string> fault;
    try {
      const Program program = read_program(text);
      fault = fault_in_gradient(program, sizes, random_plan(program, sizes, seed), seed);
    } catch (const std::exception& error) {
      fault = error.what();
    }
    if (fault) ADD_FAILURE() << "seed " << seed << ": " << *fault << "\n" << text;
  }
}

Program with_loops_closed(Program program, int& count) {
  Words loops;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (stmt.as<Loop>()) loops.insert(loops.begin(), stmt.as<Loop>()->range.name);
  });
  for (const std::string& loop : loops) {
    try {
      program = play(program, {"close", {loop}}).program;
      ++count;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): most loops cannot be closed.
    }
  }
  return program;
}

/// Gradients have far more loops that can be closed than other random programs do.
TEST(Property, ClosingAGradientsLoopsKeepsItsResult) {
  const std::uint64_t first = setting("DOJO_PROPERTY_SEED", 1);
  const std::uint64_t end = first + setting("DOJO_PROPERTY_CASES", 150);
  int closed = 0;
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const Program gradient = gradient_of(read_program(Author(seed).kernel()), {}, true);
    const std::string text = to_text(with_loops_closed(gradient, closed));
    const Arguments expected = random_arguments(gradient, {{"N", 4}}, seed);
    const Arguments found = random_arguments(gradient, {{"N", 4}}, seed);
    interpret(gradient, expected);
    ASSERT_NO_THROW(interpret(read_program(text), found)) << seed << "\n"
                                                          << to_text(gradient) << text;
    for (const auto& [name, array] : expected.arrays) {
      for (std::int64_t at = 0; at < array.count(); ++at) {
        ASSERT_NEAR(found.arrays.at(name).real(at), array.real(at), 1e-9)
            << seed << "\n"
            << to_text(gradient) << text;
      }
    }
  }
  EXPECT_GT(closed, (end - first) / 20);
}

}  // namespace
}  // namespace dojo::grad
