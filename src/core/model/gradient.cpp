#include "core/model/gradient.h"

#include <algorithm>
#include <ranges>

#include "core/grad/interface.h"
#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo::grad {
namespace {

Names tensors_read(const ModelStmt& stmt) {
  return match(
      stmt.value,
      [](const KernelCall& call) {
        Names tensors;
        for (const CallArgument& argument : call.arguments) {
          if (const auto* tensor = std::get_if<std::string>(&argument)) tensors.insert(*tensor);
        }
        return tensors;
      },
      [](const Reshape& reshape) { return Names{reshape.source}; },
      [](const Table&) { return Names{}; });
}

Names tensors_defined(const ModelStmt& stmt) {
  return match(
      stmt.value,
      [](const KernelCall& call) { return Names(call.results.begin(), call.results.end()); },
      [](const Reshape& reshape) { return Names{reshape.result.name}; },
      [](const Table& table) { return Names{table.result.name}; });
}

/// The forward pass is copied so that each tensor is defined once, and then walked in reverse.
class ModelDifferentiator {
 public:
  ModelDifferentiator(const ModelDefinition& model, const ModelEntry& entry,
                      const std::vector<std::string>& wrt, bool returns_value, const Hints& hints)
      : model_(model),
        entry_(entry),
        wrt_(wrt),
        returns_value_(returns_value),
        gradient_{interface_of(entry.interface, wrt, returns_value).program},
        kernels_(hints),
        active_(wrt.begin(), wrt.end()) {
    Program& interface = gradient_.interface;
    interface.name = model.name + "_grad";
    interface.body.clear();
    for (const std::string& name : names_of(interface)) {
      names_.take(name);
    }
    for (Parameter& parameter : interface.parameters) {
      const std::string& name = parameter.buffer.name;
      parameter.is_constant = parameter.is_constant && !active_.contains(name);
      if (parameter.role != Role::Input) continue;
      tensors_[name] = parameter.buffer;
      latest_[name] = name;
    }
  }

  ModelDefinition run() {
    for (const ModelStmt& stmt : entry_.body) {
      add_forward(stmt);
    }
    const std::vector<ModelStmt> forward = gradient_.body;
    std::vector<std::string> results = seed_outputs();
    for (const ModelStmt& stmt : forward | std::views::reverse) {
      match(
          stmt.value, [&](const KernelCall& call) { add_backward(call); },
          [&](const Reshape& reshape) { add_backward(reshape); }, [](const Table&) {});
    }
    for (const std::string& name : wrt_) {
      results.push_back(slope_of(name));
    }
    auto result = results.begin();
    for (const Parameter& parameter : result_parameters(gradient_.interface)) {
      gradient_.body.push_back({Reshape{parameter.buffer, *result++}});
    }
    return without_idle_work();
  }

 private:
  Buffer define(const std::string& wanted, Buffer buffer) {
    buffer.name = names_.take(wanted);
    return tensors_[buffer.name] = buffer;
  }

  Buffer redefine(const Buffer& buffer) {
    Buffer defined = define(buffer.name, buffer);
    latest_[buffer.name] = defined.name;
    return defined;
  }

  void add_forward(const ModelStmt& stmt) {
    using Kind = decltype(ModelStmt::value);
    gradient_.body.push_back({match(
        stmt.value, [&](const KernelCall& call) -> Kind { return forward_call(call); },
        [&](const Reshape& reshape) -> Kind {
          const std::string source = latest_.at(reshape.source);
          return Reshape{redefine(reshape.result), source};
        },
        [&](const Table& table) -> Kind { return Table{redefine(table.result), table.values}; })});
    if (!intersects(tensors_read(gradient_.body.back()), active_)) return;
    for (const std::string& tensor : tensors_defined(gradient_.body.back())) {
      if (is_float(tensors_.at(tensor).type)) active_.insert(tensor);
    }
  }

  KernelCall forward_call(KernelCall call) {
    const Program& written = model_.kernel(call.kernel);
    const Program& kernel = kernels_.without_updates(written);
    call.kernel = kernel.name;
    const std::vector<Parameter> parameters = argument_parameters(written);
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      auto* const tensor = std::get_if<std::string>(&call.arguments[at]);
      if (parameters[at].role == Role::InOut) call.results.push_back(*tensor);
      if (tensor != nullptr) *tensor = latest_.at(*tensor);
    }
    auto result = call.results.begin();
    for (const Parameter& parameter : result_parameters(kernel)) {
      Buffer buffer = sized(parameter.buffer, call.sizes);
      buffer.name = *result;
      *result++ = redefine(buffer).name;
    }
    return call;
  }

  /// Returns the outputs, if the gradient gives those too.
  std::vector<std::string> seed_outputs() {
    std::vector<std::string> outputs;
    const auto taken =
        std::ssize(entry_.interface.parameters) - std::ssize(result_parameters(entry_.interface));
    auto seed = gradient_.interface.parameters.begin() + taken;
    for (const Role role : {Role::Result, Role::InOut}) {
      for (const Parameter& output : entry_.interface.parameters) {
        if (output.role != role) continue;
        outputs.push_back(latest_.at(output.buffer.name));
        if (is_float(output.buffer.type)) add_slope(outputs.back(), (seed++)->buffer.name);
      }
    }
    if (!returns_value_) outputs.clear();
    return outputs;
  }

  void add_backward(const Reshape& reshape) {
    if (!slopes_.contains(reshape.result.name)) return;
    const Buffer slope = define("d_" + reshape.source, tensors_.at(reshape.source));
    gradient_.body.push_back({Reshape{slope, slopes_.at(reshape.result.name)}});
    add_slope(reshape.source, slope.name);
  }

  void add_backward(const KernelCall& forward) {
    if (std::ranges::none_of(forward.results,
                             [&](const std::string& result) { return slopes_.contains(result); }))
      return;
    const Program& kernel = kernels_.named(forward.kernel);
    std::map<std::string, std::string> tensors;
    std::vector<std::string> wrt;
    auto argument = forward.arguments.begin();
    for (const Parameter& parameter : argument_parameters(kernel)) {
      const auto* tensor = std::get_if<std::string>(&*argument++);
      if (tensor == nullptr) continue;
      tensors[parameter.buffer.name] = *tensor;
      if (active_.contains(*tensor)) wrt.push_back(parameter.buffer.name);
    }
    KernelCall seeded{.sizes = forward.sizes,
                      .arguments = forward.arguments,
                      .label = forward.label.empty() ? "" : forward.label + "_grad"};
    for (const std::string& result : forward.results) {
      if (is_float(tensors_.at(result).type)) seeded.arguments.emplace_back(slope_of(result));
    }
    for (const SlopeKernel& slopes : kernels_.gradients(kernel, wrt)) {
      add_slopes(seeded, slopes, tensors);
    }
  }

  /// `tensors` has what the forward call passed for each parameter.
  void add_slopes(KernelCall call, const SlopeKernel& slopes,
                  const std::map<std::string, std::string>& tensors) {
    call.kernel = slopes.name;
    for (const std::string& parameter : slopes.wrt) {
      const std::string& tensor = tensors.at(parameter);
      call.results.push_back(define("d_" + tensor, tensors_.at(tensor)).name);
    }
    gradient_.body.push_back({call});
    for (std::size_t at = 0; at < slopes.wrt.size(); ++at) {
      add_slope(tensors.at(slopes.wrt[at]), call.results[at]);
    }
  }

  void add_slope(const std::string& tensor, const std::string& slope) {
    if (!active_.contains(tensor)) return;
    const auto [known, is_first] = slopes_.emplace(tensor, slope);
    if (!is_first)
      known->second = add_call(kernels_.sum(tensors_.at(tensor), known->second, slope), tensor);
  }

  std::string slope_of(const std::string& tensor) {
    return slopes_.contains(tensor) ? slopes_.at(tensor)
                                    : add_call(kernels_.zeros(tensors_.at(tensor)), tensor);
  }

  /// Returns its result, which is a slope of `tensor`.
  std::string add_call(KernelCall call, const std::string& tensor) {
    call.results = {define("d_" + tensor, tensors_.at(tensor)).name};
    gradient_.body.push_back({call});
    return call.results.front();
  }

  ModelDefinition without_idle_work() {
    Names needed;
    for (const Parameter& result : result_parameters(gradient_.interface)) {
      needed.insert(result.buffer.name);
    }
    std::vector<ModelStmt> body;
    for (const ModelStmt& stmt : gradient_.body | std::views::reverse) {
      if (!intersects(tensors_defined(stmt), needed)) continue;
      needed.merge(tensors_read(stmt));
      body.push_back(stmt);
    }
    gradient_.body.assign(body.rbegin(), body.rend());

    ModelDefinition model{.name = gradient_.interface.name, .entries = {gradient_}};
    Names called;
    for (const ModelStmt& stmt : gradient_.body) {
      const auto* call = std::get_if<KernelCall>(&stmt.value);
      if (call != nullptr && called.insert(call->kernel).second)
        model.kernels.push_back(kernels_.named(call->kernel));
    }
    return model;
  }

  const ModelDefinition& model_;
  const ModelEntry& entry_;
  const std::vector<std::string>& wrt_;
  bool returns_value_;
  ModelEntry gradient_;
  GradientKernels kernels_;
  NamePool names_;
  Buffers tensors_;
  /// The tensor that each of the model's names stands for by now.
  std::map<std::string, std::string> latest_;
  /// The floats that depend on `wrt_`, and the slope that each has gathered so far.
  Names active_;
  std::map<std::string, std::string> slopes_;
};

}  // namespace

ModelDefinition differentiate(const ModelDefinition& model, const ModelEntry& entry,
                              const std::vector<std::string>& wrt, bool returns_value,
                              const Hints& hints) {
  return ModelDifferentiator(model, entry, wrt, returns_value, hints).run();
}

}  // namespace dojo::grad
