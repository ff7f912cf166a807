// Whatever graph moves are played on whatever model, its steps agree with the kernel that makes the
// same calls one after another. That kernel never becomes a graph.
#include <gmock/gmock.h>

#include "core/graph/plan.h"
#include "core/interpreter/interpret.h"
#include "core/interpreter/steps.h"
#include "driver/build/read_model.h"
#include "driver/call/callable.h"
#include "frontend/notation/read.h"
#include "property/random.h"
#include "property/settings.h"

namespace dojo::property {
namespace {

/// On small whole numbers, all of these are exact in any order.
constexpr std::string_view kLayers = R"(
kernel product(a: f64[M, K], b: f64[K, N]) -> c: f64[M, N]:
    c[i, j] = sum[k](a[i, k] * b[k, j])
kernel add(a: f64[M, N], b: f64[M, N]) -> c: f64[M, N]:
    c[i, j] = a[i, j] + b[i, j]
kernel clamp(a: f64[M, N], limit: f64) -> c: f64[M, N]:
    c[i, j] = max(min(a[i, j], limit), -limit)
kernel flip(a: f64[M, N]) -> c: f64[N, M]:
    c[j, i] = a[i, j]
kernel centre(a: f64[M, N]) -> c: f64[M, N]:
    top[i] = max[j](a[i, j])
    c[i, j] = a[i, j] - top[i]
kernel signs(a: f64[M, N]) -> (above: f64[M, N], below: f64[M, N]):
    above[i, j] = max(a[i, j], 0)
    below[i, j] = min(a[i, j], 0)
kernel running(a: f64[M, N]) -> c: f64[M, N]:
    for i in 0..M:
        total: f64 = 0
        for j in 0..N:
            total += a[i, j]
            c[i, j] = total
kernel collect(inout total: f64[M, N], a: f64[M, N]) -> before: f64[M, N]:
    before[i, j] = total[i, j]
    total[i, j] += a[i, j]
)";

class GraphAuthor {
 public:
  explicit GraphAuthor(Random& random) : random_(random) {
    input("", "R", width());
    for (std::int64_t left = random_.between(1, 9); left > 0; --left) {
      add_call();
    }
    give(matrices_.back());
    if (random_.percent(40)) give(random_.pick(matrices_));
  }

  /// `keyword` is "model" or "kernel".
  std::string text(std::string_view keyword) const {
    return fmt::format("{}{} sample({}) -> ({}):\n{}", kLayers, keyword,
                       fmt::join(parameters_, ", "), fmt::join(results_, ", "), body_);
  }

 private:
  struct Matrix {
    std::string name;
    std::string rows;
    std::string columns;
    std::string declaration() const { return fmt::format("{}: f64[{}, {}]", name, rows, columns); }
  };

  std::string width() { return random_.pick({"1", "3", "4", "4", "19"}); }

  std::string fresh(const std::string& rows, const std::string& columns) {
    return matrices_.emplace_back(Matrix{fmt::format("t{}", matrices_.size()), rows, columns}).name;
  }

  std::string input(const std::string& prefix, const std::string& rows,
                    const std::string& columns) {
    fresh(rows, columns);
    parameters_.push_back(prefix + matrices_.back().declaration());
    return matrices_.back().name;
  }

  std::string operand(const std::string& rows, const std::string& columns) {
    for (const Matrix& matrix : matrices_) {
      if (matrix.rows == rows && matrix.columns == columns && random_.percent(40))
        return matrix.name;
    }
    const bool is_fixed = rows != "R" && columns != "R";
    return input(is_fixed && random_.percent(70) ? "const " : "", rows, columns);
  }

  void call(const std::string& results, const std::string& kernel, const std::string& arguments) {
    body_ += fmt::format("    {} = {}({})\n", results, kernel, arguments);
  }

  void add_call() {
    const auto [name, rows, columns] =
        random_.percent(60) ? matrices_.back() : random_.pick(matrices_);
    const int roll = random_.below(100);
    if (roll < 25) {
      const std::string wide = width();
      const std::string weights = operand(columns, wide);
      const std::string product = fresh(rows, wide);
      call(product, "product", name + ", " + weights);
      call(fresh(rows, wide), "clamp", product + ", 9");
    } else if (roll < 45) {
      const std::string other = operand(rows, columns);
      call(fresh(rows, columns), "add", name + ", " + other);
    } else if (roll < 60) {
      call(fresh(columns, rows), "flip", name);
    } else if (roll < 70) {
      const std::string above = fresh(rows, columns);
      call(above + ", " + fresh(rows, columns), "signs", name);
    } else if (roll < 80) {
      const std::string state = input("inout ", rows, columns);
      call(fresh(rows, columns), "collect", state + ", " + name);
    } else {
      call(fresh(rows, columns), random_.pick({"centre", "centre", "running"}), name);
    }
  }

  void give(Matrix matrix) {
    const std::string source = std::exchange(matrix.name, fmt::format("y{}", results_.size()));
    results_.push_back(matrix.declaration());
    call(matrix.name, "clamp", source + ", 1000000");
  }

  Random& random_;
  std::vector<Matrix> matrices_;
  std::vector<std::string> parameters_;
  std::vector<std::string> results_;
  std::string body_;
};

class GraphCase {
 public:
  explicit GraphCase(std::uint64_t seed)
      : random_(seed),
        author_(random_),
        model_(read_model(author_.text("model"), "<text>").definition),
        sizes_{{"R", random_.pick({1, 2, 7, 20})}} {
    const Program kernel = read_program(author_.text("kernel"));
    for (const Parameter& parameter : kernel.parameters) {
      const Buffer& buffer = parameter.buffer;
      const Array& array = given_[buffer.name] = small_numbers(buffer);
      if (parameter.is_constant)
        options_.constants.emplace(buffer.name,
                                   dojo::Tensor(Type::F64, array.data(), array.shape()));
    }
    expected_ = arguments_for(kernel);
    interpret(kernel, expected_);
  }

  const ModelDefinition& model() const { return model_; }

  /// Keeps some of the expert's moves, and tries others.
  void play_random_moves() {
    std::vector<GraphMove>& moves = model_.entries.front().moves;
    Schedule tries = graph::moves_to_play(graph().graph);
    std::erase_if(tries, [&](const Move&) { return random_.percent(30); });
    for (int left = 10; left > 0; --left) {
      const std::string tensor = fmt::format("t{}", random_.below(16));
      const bool fuses = random_.percent(60);
      tries.insert(fuses ? tries.end() : tries.begin(),
                   fuses ? Move{"fuse", {tensor}} : Move{"layout", {tensor, "0"}});
    }
    for (int left = 30; left > 0; --left) {
      const std::int64_t number = random_.below(12);
      const std::string tensor = fmt::format("t{}", number);
      const std::string reader = fmt::format("t{}", number + 1 + random_.below(4));
      tries.insert(tries.begin(), Move{"recompute", {tensor, reader}});
      if (random_.percent(30)) tries.push_back({"fuse", {tensor + ".again"}});
    }
    for (const Move& move : tries) {
      moves.push_back({move});
      try {
        plan();
      } catch (const SourceError&) {
        moves.pop_back();
      }
    }
  }

  void expect_right_steps() const {
    const GraphEntry entry = graph();
    for (const ExecutionPlan& steps :
         {plan(), graph::plan_unoptimised(entry.graph, entry.interface)}) {
      const Arguments arguments = arguments_for(steps.interface);
      run_steps(steps, arguments, [&](std::size_t kernel, const Arguments& own) {
        interpret(steps.kernels[kernel], own);
      });
      expect_right(arguments);
    }
  }

  void expect_right_library() const {
    const Callable library(build({to_text(model_)}, options_));
    EXPECT_THAT(library.built().artifacts.warnings, testing::IsEmpty());
    const Arguments arguments = arguments_for(library.built().program);
    std::vector<void*> arrays;
    for (const Parameter& parameter : library.built().program.parameters) {
      arrays.push_back(arguments.arrays.at(parameter.buffer.name).data());
    }
    library.call(arrays.data(), std::vector{sizes_.at("R")});
    expect_right(arguments);
  }

 private:
  Array small_numbers(const Buffer& buffer) {
    const Array array(Type::F64, {evaluate(buffer.shape[0], sizes_).value_or(0),
                                  evaluate(buffer.shape[1], sizes_).value_or(0)});
    for (std::int64_t at = 0; at < array.count(); ++at) {
      array.set_real(at, static_cast<double>(random_.between(-3, 3)));
    }
    return array;
  }

  GraphEntry graph() const {
    return entry_graph(model_, model_.entries.front(), options_, needs_handle(model_));
  }

  ExecutionPlan plan() const {
    const GraphEntry entry = graph();
    return graph::plan_model(entry.graph, entry.interface, sizes_, entry.moves);
  }

  Arguments arguments_for(const Program& interface) const {
    Arguments arguments{sizes_};
    for (const Parameter& parameter : interface.parameters) {
      arguments.arrays[parameter.buffer.name] = given_.at(parameter.buffer.name).clone();
    }
    return arguments;
  }

  void expect_right(const Arguments& found) const {
    for (const auto& [name, array] : found.arrays) {
      for (std::int64_t at = 0; at < array.count(); ++at) {
        ASSERT_EQ(array.real(at), expected_.arrays.at(name).real(at)) << name << " at " << at;
      }
    }
  }

  Random random_;
  GraphAuthor author_;
  ModelDefinition model_;
  Sizes sizes_;
  std::map<std::string, Array> given_;
  BuildOptions options_ = build_options({});
  Arguments expected_;
};

TEST(Property, AModelsStepsAgreeWithItsCalls) {
  const Seeds seeds(150);
  Names played;
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    GraphCase sample(seed);
    if (seed % 3 != 0) sample.play_random_moves();
    const std::string text = to_text(sample.model());
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, text));
    EXPECT_EQ(read_model(text, "<text>").definition, sample.model());
    sample.expect_right_steps();
    if (seed % 10 == 0) sample.expect_right_library();
    for (const GraphMove& move : sample.model().entries.front().moves) {
      played.insert(move.move.kind);
    }
  }
  if (seeds.end - seeds.first >= 150) {
    EXPECT_THAT(played, testing::ElementsAre("fuse", "layout", "recompute"));
  }
}

}  // namespace
}  // namespace dojo::property
