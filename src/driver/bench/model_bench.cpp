#include "driver/bench/model_bench.h"

#include <algorithm>
#include <random>

#include "core/analysis/work.h"
#include "driver/call/signature.h"

namespace dojo {
namespace {

constexpr std::size_t kFewestRounds = 3;
constexpr std::size_t kMostRounds = 2000;
constexpr const char* kFirstStep = "%first";
constexpr const char* kEndStep = "%end";

Array plausible_array(const Buffer& buffer, const Sizes& sizes, std::mt19937_64& random) {
  std::vector<std::int64_t> shape;
  for (const Index& extent : buffer.shape) {
    shape.push_back(evaluate(extent, sizes).value_or(-1));
  }
  const Array array = Array::zeros(buffer.type, shape);
  std::uniform_real_distribution<double> reals(-1, 1);
  for (std::int64_t position = 0; position < array.count() && !is_integer(buffer.type);
       ++position) {
    array.set_real(position, buffer.type == Type::Bool ? 1 : reals(random));
  }
  return array;
}

double middle_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

Work work_of_step(const Step& step, const EntrySummary& model, const Sizes& of_model) {
  const Program& kernel = model.kernels[step.kernel];
  return count_work(kernel, sizes_of(step, kernel, model.with_found(of_model)));
}

/// The signature of the export that runs part of a model.
Program with_step_range(Program program) {
  program.sizes.insert(program.sizes.end(), {kFirstStep, kEndStep});
  return program;
}

/// Runs some of a model's steps, again and again, on one set of arguments.
class StepRunner {
 public:
  StepRunner(const Build& built, std::uint64_t seed)
      : library_(load_code(built), built.exports + "_part", with_step_range(built.program)),
        name_(built.name) {
    Sizes typical = built.entry().typical;
    typical.insert({{kFirstStep, 0}, {kEndStep, 0}});
    library_.hold(built.model->weights);
    std::mt19937_64 random(seed);
    for (const Parameter& parameter : built.program.parameters) {
      if (parameter.role == Role::Size) continue;
      pointers_.push_back(
          arrays_.emplace_back(plausible_array(parameter.buffer, typical, random)).data());
    }
    for (const std::string& size : library_.program().all_sizes()) {
      sizes_.push_back(typical.at(size));
    }
    workspace_ =
        Array::zeros(Type::U8, {static_cast<std::int64_t>(library_.workspace_bytes(typical))});
  }

  std::size_t workspace_bytes() const { return workspace_.bytes(); }

  double seconds_for(std::size_t first, std::size_t end) const {
    std::vector<std::int64_t> sizes = sizes_;
    sizes.end()[-2] = static_cast<std::int64_t>(first);
    sizes.end()[-1] = static_cast<std::int64_t>(end);
    if (library_.is_remote()) return library_.time_remotely(pointers_.data(), sizes.data(), 1);
    const Stopwatch stopwatch;
    const int code = library_.call_packed(pointers_.data(), sizes.data(), workspace_.data());
    if (code != 0)
      fail("cannot time {}: {}; give --typical sizes that suit it", name_,
           library_.error_string(code));
    return stopwatch.seconds();
  }

 private:
  Library library_;
  std::string name_;
  std::vector<Array> arrays_;
  std::vector<void*> pointers_;
  std::vector<std::int64_t> sizes_;
  Array workspace_;
};

}  // namespace

Arguments plausible_arguments(const Program& interface, const Sizes& sizes, std::uint64_t seed) {
  Arguments arguments{sizes};
  std::mt19937_64 random(seed);
  for (const Parameter& parameter : interface.parameters) {
    if (parameter.role != Role::Size)
      arguments.arrays[parameter.buffer.name] = plausible_array(parameter.buffer, sizes, random);
  }
  return arguments;
}

Work work_of(const EntrySummary& model, const Sizes& sizes) {
  Work total;
  for (const Step& step : model.steps) {
    if (!step.runs_at(model.with_found(sizes))) continue;
    const Work work = work_of_step(step, model, sizes);
    total.operations += work.operations;
    total.bytes_read += work.bytes_read;
    total.bytes_written += work.bytes_written;
  }
  return total;
}

ModelBenchmark bench_model(const Build& built, std::uint64_t seed, double seconds) {
  const std::vector<Step>& steps = built.entry().steps;
  const StepRunner runner(built, seed);
  runner.seconds_for(0, steps.size());
  std::vector<double> whole;
  std::vector<std::vector<double>> by_step(steps.size());
  for (const Stopwatch stopwatch; whole.size() < kFewestRounds ||
                                  (whole.size() < kMostRounds && stopwatch.seconds() < seconds);) {
    whole.push_back(runner.seconds_for(0, steps.size()));
    for (std::size_t step = 0; step < steps.size(); ++step) {
      by_step[step].push_back(runner.seconds_for(step, step + 1));
    }
  }
  ModelBenchmark benchmark{
      {middle_of(whole), std::ranges::min(whole), std::ssize(whole)}, {}, runner.workspace_bytes()};
  for (std::size_t number = 0; number < steps.size(); ++number) {
    const Step& step = steps[number];
    if (!step.runs_at(built.entry().with_found(built.entry().typical))) continue;
    benchmark.layers.push_back(
        {step.layer, step.kernel, middle_of(by_step[number]),
         work_of_step(step, built.entry(), built.entry().typical).operations});
  }
  return benchmark;
}

}  // namespace dojo
