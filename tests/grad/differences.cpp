#include "grad/differences.h"

#include <cmath>

#include "core/interpreter/interpret.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "property/random.h"

namespace dojo::grad {
namespace {

/// The outputs, weighed by their seeds, after one element of a parameter has been moved.
double loss_of(const Program& program, const Arguments& given, const std::vector<Array>& seeds,
               const std::string& moved, std::int64_t position, double step) {
  Arguments own = random_arguments(program, given.sizes, 0);
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Result || parameter.role == Role::Size) continue;
    own.arrays[parameter.buffer.name] = given.arrays.at(parameter.buffer.name).clone();
  }
  own.arrays.at(moved).set_real(position, own.arrays.at(moved).real(position) + step);
  interpret(program, own);
  double loss = 0;
  auto seed = seeds.begin();
  for (const Role role : {Role::Result, Role::InOut}) {
    for (const Parameter& output : program.parameters) {
      if (output.role != role || !is_float(output.buffer.type)) continue;
      for (std::int64_t at = 0; at < seed->count(); ++at) {
        loss += seed->real(at) * own.arrays.at(output.buffer.name).real(at);
      }
      ++seed;
    }
  }
  return loss;
}

}  // namespace

std::vector<std::string> float_parameters(const Program& program) {
  std::vector<std::string> names;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Result && is_float(parameter.buffer.type)) {
      names.push_back(parameter.buffer.name);
    }
  }
  return names;
}

Program gradient_of(const Program& program, const Plan& plan, bool returns_value) {
  Differentiator differentiator(program, float_parameters(program), returns_value);
  // With no room, a `while` of a few steps fills its stack of checkpoints.
  if (!plan.remade.empty()) differentiator.set_while_room({.bytes = 0});
  return read_program(to_text(differentiator.gradient(plan)));
}

Arguments random_arguments(const Program& program, const Sizes& sizes, std::uint64_t seed) {
  constexpr std::int64_t kGrain = std::int64_t{1} << 40;
  property::Random random(seed);
  Arguments arguments{sizes};
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    std::vector<std::int64_t> shape;
    shape.reserve(parameter.buffer.shape.size());
    for (const Index& length : parameter.buffer.shape) {
      shape.push_back(*evaluate(length, sizes));
    }
    const Array& array = arguments.arrays[parameter.buffer.name] = {parameter.buffer.type, shape};
    for (std::int64_t at = 0; at < array.count(); ++at) {
      if (is_float(array.type())) {
        array.set_real(at, static_cast<double>(random.between(-kGrain, kGrain)) / kGrain);
      } else {
        array.set_integer(at, random.below(3));
      }
    }
  }
  return arguments;
}

std::optional<std::string> fault_in_gradient(const Program& program, const Sizes& sizes,
                                             const Plan& plan, std::uint64_t seed) {
  const Program gradient = gradient_of(program, plan);
  const Arguments arguments = random_arguments(gradient, sizes, seed);
  interpret(gradient, arguments);
  std::vector<Array> seeds;
  std::vector<Array> slopes;
  for (const Parameter& parameter : gradient.parameters) {
    const Parameter* own = program.parameter(parameter.buffer.name);
    if (own && own->role != Role::Result) continue;
    (parameter.role == Role::Result ? slopes : seeds)
        .push_back(arguments.arrays.at(parameter.buffer.name));
  }
  auto slope = slopes.begin();
  for (const std::string& name : float_parameters(program)) {
    for (std::int64_t at = 0; at < slope->count(); ++at) {
      const auto difference = [&](double step) {
        return (loss_of(program, arguments, seeds, name, at, step) -
                loss_of(program, arguments, seeds, name, at, -step)) /
               (2 * step);
      };
      // The shorter step is for a kink that lies within the longer.
      const auto agrees = [&](double step) {
        return std::abs(difference(step) - slope->real(at)) <=
               1e-5 * (1 + std::abs(slope->real(at)));
      };
      if (agrees(1e-5) || agrees(1e-8)) continue;
      return fmt::format("element {} of {} has the slope {}, and not {}, in\n{}", at, name,
                         difference(1e-5), slope->real(at), to_text(gradient));
    }
    ++slope;
  }
  return std::nullopt;
}

}  // namespace dojo::grad
