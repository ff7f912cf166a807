#include "core/model/gradient_kernels.h"

#include <algorithm>

#include "core/analysis/finalise.h"
#include "core/grad/gradient.h"
#include "core/grad/interface.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "core/moves/build.h"
#include "core/moves/rename.h"

namespace dojo::grad {
namespace {

/// `target = value`, at every element. The indices are claimed among `taken`.
Stmt fill_all(const Buffer& target, Names& taken,
              const std::function<Expr(const std::vector<Index>&)>& value) {
  std::vector<Range> ranges;
  std::vector<Index> point;
  for (const Index& extent : target.shape) {
    point.push_back(index_of(ranges.emplace_back(Range{claim_name("i", taken), 0, extent})));
  }
  return Stmt::make(
      Assign{target.name, ranges, element(target, point), std::nullopt, value(point)});
}

Program with_updates_as_results(Program kernel) {
  Names taken = names_of(kernel);
  std::vector<Parameter> results;
  for (Parameter& parameter : kernel.parameters) {
    parameter.is_constant = false;
    if (parameter.role != Role::InOut) continue;
    parameter.role = Role::Input;
    const Buffer& before = parameter.buffer;
    const Buffer after{claim_name(before.name + "_out", taken), before.type, before.shape};
    kernel.body = with_buffer_renamed(kernel.body, before.name, after.name);
    kernel.body.insert(kernel.body.begin(),
                       fill_all(after, taken, [&](const std::vector<Index>& point) {
                         return read(before, point);
                       }));
    results.push_back({.buffer = after, .role = Role::Result, .is_complex = parameter.is_complex});
  }
  kernel.parameters.insert(kernel.parameters.end(), results.begin(), results.end());
  return kernel;
}

bool is_sum_of_products(const Expr& value) {
  if (const auto* sum = value.as<Reduce>())
    return sum->reduction == Reduction::Sum && is_sum_of_products(sum->body);
  const auto* apply = value.as<Apply>();
  if (apply == nullptr) return value.as<Load>() != nullptr;
  return (apply->op == Op::Add || apply->op == Op::Mul) && is_sum_of_products(apply->operands[0]) &&
         is_sum_of_products(apply->operands[1]);
}

bool is_sum_of_products(const Program& kernel) {
  const auto* only = kernel.body.size() == 1 ? kernel.body.front().as<Assign>() : nullptr;
  return only != nullptr && is_sum_of_products(only->value);
}

std::vector<std::string> float_arrays_of(const Program& kernel) {
  std::vector<std::string> names;
  for (const Parameter& parameter : argument_parameters(kernel)) {
    if (is_float(parameter.buffer.type) && !parameter.buffer.shape.empty())
      names.push_back(parameter.buffer.name);
  }
  return names;
}

void require_suitable_rule(const Program& rule, const Program& kernel,
                           const std::vector<std::string>& arrays,
                           const std::vector<std::string>& wrt) {
  for (const std::string& name : wrt) {
    if (std::ranges::count(arrays, name) == 0)
      fail("the rule {} gives no slope for the scalar {}", rule.name, name);
  }
  Program wanted = interface_of(kernel, arrays, /*returns_value=*/false).program;
  const auto is_alike = [](const Parameter& one, const Parameter& other) {
    return one.role == other.role && one.buffer.type == other.buffer.type &&
           one.buffer.shape == other.buffer.shape;
  };
  if (std::ranges::equal(rule.parameters, wanted.parameters, is_alike) &&
      rule.all_sizes() == wanted.all_sizes())
    return;
  wanted.requirements.clear();
  fail("the rule {} should start: {}", rule.name, heading_text(wanted, "kernel"));
}

}  // namespace

const Program& GradientKernels::remembered(const std::vector<std::string>& key,
                                           const std::function<Program()>& make) {
  if (!made_.contains(key)) {
    Program kernel = finalise(make());
    kernel.name = made_[key] = names_.take(kernel.name);
    kernels_.emplace(kernel.name, kernel);
  }
  return kernels_.at(made_.at(key));
}

const Program& GradientKernels::without_updates(const Program& kernel) {
  return remembered({"forward", kernel.name}, [&] { return with_updates_as_results(kernel); });
}

std::vector<SlopeKernel> GradientKernels::gradients(const Program& kernel,
                                                    const std::vector<std::string>& wrt) {
  const auto rule = std::ranges::find(hints_.rules, kernel.name + "_grad", &Program::name);
  if (rule != hints_.rules.end()) {
    const std::vector<std::string> arrays = float_arrays_of(kernel);
    require_suitable_rule(*rule, kernel, arrays, wrt);
    return {{remembered({"rule", kernel.name}, [&] { return *rule; }).name, arrays}};
  }
  if (!hints_.has_finite_products || !is_sum_of_products(kernel))
    return {derived(kernel, wrt, Guards::Kept)};
  std::vector<SlopeKernel> slopes;
  slopes.reserve(wrt.size());
  for (const std::string& parameter : wrt) {
    slopes.push_back(derived(kernel, {parameter}, Guards::Dropped));
  }
  return slopes;
}

SlopeKernel GradientKernels::derived(const Program& kernel, const std::vector<std::string>& wrt,
                                     Guards guards) {
  std::vector<std::string> key{"backward", kernel.name};
  key.insert(key.end(), wrt.begin(), wrt.end());
  const auto make = [&] {
    return Differentiator(kernel, wrt, /*returns_value=*/false).gradient({.guards = guards});
  };
  return {remembered(key, make).name, wrt};
}

KernelCall GradientKernels::zeros(const Buffer& like) { return elementwise("zeros", like, {}); }

KernelCall GradientKernels::sum(const Buffer& like, const std::string& first,
                                const std::string& second) {
  return elementwise("add", like, {first, second});
}

KernelCall GradientKernels::elementwise(const std::string& stem, const Buffer& like,
                                        const std::vector<CallArgument>& terms) {
  KernelCall call{.arguments = terms};
  Program kernel{.name = fmt::format("{}_{}_{}d", stem, type_name(like.type), like.shape.size())};
  Buffer result{"y", like.type};
  for (const Index& extent : like.shape) {
    const std::string size = fmt::format("n{}", result.shape.size());
    call.sizes[size] = extent;
    kernel.parameters.push_back({{size, Type::I64}, Role::Size});
    result.shape.push_back(Index::variable(size));
  }
  const Buffer first{"a", like.type, result.shape};
  const Buffer second{"b", like.type, result.shape};
  if (!terms.empty())
    kernel.parameters.insert(kernel.parameters.end(), {Parameter{first}, Parameter{second}});
  kernel.parameters.push_back({result, Role::Result});
  Names taken;
  kernel.body = {fill_all(result, taken, [&](const std::vector<Index>& point) {
    return terms.empty() ? real_constant(0, compute_type(like.type))
                         : operate(Op::Add, {read(first, point), read(second, point)});
  })};
  call.kernel = remembered({"elementwise", kernel.name}, [&] { return kernel; }).name;
  return call;
}

}  // namespace dojo::grad
