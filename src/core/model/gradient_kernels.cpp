#include "core/model/gradient_kernels.h"

#include "core/analysis/finalise.h"
#include "core/grad/gradient.h"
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
    results.push_back({after, Role::Result});
  }
  kernel.parameters.insert(kernel.parameters.end(), results.begin(), results.end());
  return kernel;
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

const Program& GradientKernels::gradient(const Program& kernel,
                                         const std::vector<std::string>& wrt) {
  std::vector<std::string> key{"backward", kernel.name};
  key.insert(key.end(), wrt.begin(), wrt.end());
  return remembered(
      key, [&] { return Differentiator(kernel, wrt, /*returns_value=*/false).gradient(); });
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
