#include "core/interpreter/steps.h"

#include "support/mapping.h"

namespace dojo {
namespace {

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
        last_uses_[place] = &step;
      }
    }
  }

  void run(const Step& step, const RunKernel& run_kernel) {
    if (!step.condition || step.condition->holds_at(sizes_))
      run_kernel(step.kernel, arguments_of(step));
    for (const Place& place : step.arrays) {
      if (place.kind == Place::Kind::Constant) drop_pages(plan_.constants[place.number]);
      if (last_uses_.at(place) == &step) memory_.erase(place);
    }
  }

 private:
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
  const Sizes& sizes_;
  std::map<Place, Array> memory_;
  std::map<Place, const Step*> last_uses_;
};

}  // namespace

void run_steps(const ExecutionPlan& plan, const Arguments& arguments, const RunKernel& run_kernel) {
  StepRunner runner(plan, arguments);
  for (const Step& step : plan.steps) {
    runner.run(step, run_kernel);
  }
}

}  // namespace dojo
