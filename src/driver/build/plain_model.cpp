#include "driver/build/plain_model.h"

#include <random>

#include "backend/emit/model.h"
#include "backend/lower/lower.h"
#include "backend/run/compile.h"
#include "core/analysis/finalise.h"
#include "core/analysis/found_sizes.h"
#include "core/analysis/work.h"
#include "core/interpreter/interpret.h"
#include "core/interpreter/steps.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

/// The interpreter does about this much in the time that one kernel takes to compile.
constexpr double kWorkWorthCompiling = 2e6;
constexpr double kWorkWorthVectors = 1e8;

}  // namespace

std::map<std::size_t, std::pair<double, Sizes>> PlainModel::work_by_kernel(
    const Sizes& sizes) const {
  std::map<std::size_t, std::pair<double, Sizes>> kernels;
  const Sizes largest = with_largest(sizes, plan_.found_sizes);
  for (const Step& step : plan_.steps) {
    auto& [total, own_sizes] = kernels[step.kernel];
    own_sizes = sizes_of(step, plan_.kernels[step.kernel], largest);
    const Work work = count_work(plan_.kernels[step.kernel], own_sizes);
    total += work.operations + work.bytes_read + work.bytes_written;
  }
  return kernels;
}

double PlainModel::work_at(const Sizes& sizes) const {
  double total = 0;
  for (const auto& [kernel, work] : work_by_kernel(sizes)) {
    total += work.first;
  }
  return total;
}

void PlainModel::compile_heavy_kernels(const Sizes& sizes) {
  const std::string name = "unoptimised";
  Target target = target_named("host");
  target.threads = 1;
  std::vector<std::size_t> numbers;
  std::vector<NamedFunction> functions;
  for (const auto& [number, work] : work_by_kernel(sizes)) {
    if (compiled_.contains(number) || work.first < kWorkWorthCompiling) continue;
    Program kernel = finalise(plan_.kernels[number]);
    for (Parameter& parameter : kernel.parameters) {
      parameter.is_constant = false;
    }
    kernel = work.first < kWorkWorthVectors
                 ? open_all(kernel)
                 : finish_unmarked_nests(kernel, target, work.second).program;
    numbers.push_back(number);
    functions.push_back({inner_kernel_name(name, number), lower(kernel, target)});
  }
  if (functions.empty()) return;
  const SharedObject object = SharedObject::copy_of(
      compile_c(find_compiler(), emit_kernels_c(functions, target, name), name, target, {"-O1"})
          .bytes);
  for (const std::size_t number : numbers) {
    compiled_.emplace(number,
                      Library(object, inner_kernel_name(name, number), plan_.kernels[number]));
  }
}

void PlainModel::run(const Arguments& arguments, bool is_noisy) {
  compile_heavy_kernels(arguments.sizes);
  std::uint64_t seed = 0;
  run_steps(plan_, arguments, [&](std::size_t number, const Arguments& own) {
    const Program& kernel = plan_.kernels[number];
    if (const auto library = compiled_.find(number); library == compiled_.end()) {
      interpret(kernel, own);
    } else if (const int code = library->second.call(own); code != 0) {
      throw Error(library->second.error_string(code));
    }
    for (const Parameter& parameter : kernel.parameters) {
      const bool is_written = parameter.role == Role::Result || parameter.role == Role::InOut;
      if (is_noisy && is_written) add_noise(own.arrays.at(parameter.buffer.name), ++seed);
    }
  });
}

void add_noise(const Array& array, std::uint64_t seed) {
  if (!is_float(array.type())) return;
  const double amplitude = array.type() == Type::BF16  ? 0x1p-7
                           : array.type() == Type::F16 ? 0x1p-10
                                                       : 0x1p-15;
  std::minstd_rand random(seed + 1);
  std::uniform_real_distribution<double> share(-amplitude, amplitude);
  for (std::int64_t at = 0; at < array.count(); ++at) {
    array.set_real(at, array.real(at) * (1 + share(random)));
  }
}

}  // namespace dojo
