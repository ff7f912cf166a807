#include "core/interpreter/steps.h"

#include "support/mapping.h"

namespace dojo {
namespace {

/// Inputs that were drawn at random may never let a loop end.
constexpr int kMostTrips = 10'000;

class StepRunner {
 public:
  StepRunner(const ExecutionPlan& plan, const Arguments& arguments)
      : plan_(plan), sizes_(arguments.sizes) {
    for (const Parameter& parameter : plan.interface.parameters) {
      if (parameter.role != Role::Size)
        memory_.emplace(Place{Place::Kind::Argument, memory_.size()},
                        arguments.arrays.at(parameter.buffer.name));
    }
    for (const Step& step : plan.steps) {
      for (const Place& place : step.arrays) {
        // A step that may be in a loop frees nothing.
        last_uses_[place] = step.conditions.empty() ? &step : nullptr;
      }
    }
  }

  void run(const RunKernel& run_kernel) {
    int trips = 0;
    for (std::size_t next = 0; next < plan_.steps.size();) {
      const Step& step = plan_.steps[next++];
      if (!step.runs_at(sizes_)) continue;
      run_kernel(step.kernel, arguments_of(step));
      read_findings(step);
      free_after(step);
      if (!step.repeats || !step.runs_at(sizes_)) continue;
      if (++trips > kMostTrips) fail("the loop {} does not end soon", step.layer);
      next = start_of_loop(plan_.steps, step);
    }
  }

 private:
  void read_findings(const Step& step) {
    if (step.findings.empty()) return;
    const Array values = memory_at(step.found_at).part(0, Type::I64, {std::ssize(step.findings)});
    for (std::int64_t at = 0; at < values.count(); ++at) {
      const auto& [size, error] = step.findings[at];
      if (!error.empty() && values.integer(at) < 0) throw Error(error);
      if (!size.empty()) sizes_[size] = values.integer(at);
    }
  }

  void free_after(const Step& step) {
    for (const Place& place : step.arrays) {
      if (place.kind == Place::Kind::Constant) drop_pages(plan_.constants[place.number]);
      if (last_uses_.at(place) == &step) memory_.erase(place);
    }
  }

  Arguments arguments_of(const Step& step) {
    const Program& kernel = plan_.kernels[step.kernel];
    Arguments arguments{sizes_of(step, kernel, sizes_)};
    auto place = step.arrays.begin();
    for (const Parameter& parameter : kernel.parameters) {
      if (parameter.role == Role::Size) continue;
      std::vector<std::int64_t> shape;
      for (const Index& extent : parameter.buffer.shape) {
        shape.push_back(evaluate(extent, arguments.sizes).value_or(-1));
        if (shape.back() < 0) fail("the sizes do not suit the layer {}", step.layer);
      }
      arguments.arrays[parameter.buffer.name] =
          memory_at(*place++).part(0, parameter.buffer.type, shape);
    }
    return arguments;
  }

  Array memory_at(const Place& place) {
    if (place.kind == Place::Kind::Constant) return aligned(plan_.constants[place.number]);
    if (!memory_.contains(place))
      memory_[place] =
          Array::zeros(Type::U8, {evaluate(plan_.slots[place.number], sizes_).value_or(-1)});
    return memory_.at(place);
  }

  const ExecutionPlan& plan_;
  Sizes sizes_;
  std::map<Place, Array> memory_;
  std::map<Place, const Step*> last_uses_;
};

}  // namespace

void run_steps(const ExecutionPlan& plan, const Arguments& arguments, const RunKernel& run_kernel) {
  StepRunner(plan, arguments).run(run_kernel);
}

}  // namespace dojo
