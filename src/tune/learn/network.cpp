#include "tune/learn/network.h"

#include <future>

#include "backend/run/compile.h"
#include "core/analysis/finalise.h"
#include "core/grad/gradient.h"
#include "frontend/notation/read.h"
#include "tune/expert/expert.h"

namespace dojo::learn {
namespace {

constexpr std::int64_t kHidden = 32;
constexpr double kRate = 4e-3;
constexpr std::string_view kNetwork =
#include "network.dojo.inc"
    ;

struct Kernels {
  Library gain;
  Library slopes;
  Library descend;
};

Library compile_for_host(const Program& program) {
  Target target = target_named("host");
  target.threads = 1;
  return compile_program(open_all(play_expert(program, target, {}).program), target);
}

Kernels compile_kernels() {
  const Module module = read_module(kNetwork, "network.dojo");
  const Program gain = fix_sizes(module.kernels[0], {{"H", kHidden}});
  const grad::Differentiator differentiator(gain, {"w1", "b1", "w2", "straight"}, false);
  auto slopes =
      std::async(std::launch::async, compile_for_host, finalise(differentiator.gradient()));
  return {compile_for_host(gain), slopes.get(), compile_for_host(module.kernels[1])};
}

const Kernels& kernels() {
  static const Kernels compiled = compile_kernels();
  return compiled;
}

void run(const Library& kernel, const Arguments& arguments) {
  if (const int code = kernel.call(arguments); code != 0) {
    fail("the agent's network failed: {}", kernel.error_string(code));
  }
}

float* floats_of(const Array& array) { return reinterpret_cast<float*>(array.data()); }

}  // namespace

Network::Network(std::size_t width) : width_(width) {
  const auto inputs = static_cast<std::int64_t>(width);
  const std::map<std::string, std::vector<std::int64_t>> shapes{
      {"w1", {inputs, kHidden}}, {"b1", {kHidden}}, {"w2", {kHidden}}, {"straight", {inputs}}};
  for (const auto& [name, shape] : shapes) {
    const Array values = Array::zeros(Type::F32, shape);
    const Array flat = values.reshaped({values.count()});
    layers_[name] = {values, flat.clone(), flat.clone()};
  }
}

Network::Network(std::size_t width, check::Random& random) : Network(width) {
  const Array& first = layers_.at("w1").values;
  const double limit = std::sqrt(6.0 / static_cast<double>(width));
  std::generate_n(floats_of(first), first.count(), [&] { return random.between(-limit, limit); });
}

Network::Network(const Weights& weights)
    : Network(weights.contains("straight") ? weights.at("straight").size() : 0) {
  for (const auto& [name, layer] : layers_) {
    const auto given = weights.find(name);
    if (given == weights.end() || std::ssize(given->second) != layer.values.count()) {
      fail("its weights '{}' are missing, or of the wrong length", name);
    }
    std::ranges::copy(given->second, floats_of(layer.values));
  }
}

Weights Network::weights() const {
  Weights weights;
  for (const auto& [name, layer] : layers_) {
    weights[name].assign(floats_of(layer.values), floats_of(layer.values) + layer.values.count());
  }
  return weights;
}

Arguments Network::arguments_for(const Array& rows) const {
  Arguments arguments{{{"B", rows.shape()[0]}, {"F", rows.shape()[1]}}, {{"x", rows}}};
  for (const auto& [name, layer] : layers_) {
    arguments.arrays[name] = layer.values;
  }
  return arguments;
}

std::vector<float> Network::gains(const Array& rows) const {
  Arguments arguments = arguments_for(rows);
  const Array& gains = arguments.arrays["y"] = {Type::F32, {rows.shape()[0]}};
  run(kernels().gain, arguments);
  return {floats_of(gains), floats_of(gains) + gains.count()};
}

void Network::train(const Array& rows, const std::vector<float>& wanted) {
  Arguments arguments = arguments_for(rows);
  const auto slope_of_loss = [&](float found, float right) {
    return std::clamp(found - right, -1.0F, 1.0F) / static_cast<float>(wanted.size());
  };
  const Array& seeds = arguments.arrays["d_y"] = {Type::F32, {std::ssize(wanted)}};
  std::ranges::transform(gains(rows), wanted, floats_of(seeds), slope_of_loss);
  for (const auto& [name, layer] : layers_) {
    arguments.arrays["d_" + name] = {Type::F32, layer.values.shape()};
  }
  run(kernels().slopes, arguments);

  ++steps_;
  const Array rate(Type::F32, {});
  // A wide input moves the result further for the same step of each weight.
  const double scale = std::min(1.0, std::sqrt(64.0 / static_cast<double>(width_)));
  const double correction = std::sqrt(1 - std::pow(0.99, steps_)) / (1 - std::pow(0.9, steps_));
  rate.set_real(0, kRate * scale * correction);
  for (const auto& [name, layer] : layers_) {
    const std::vector flat{layer.values.count()};
    run(kernels().descend, {{{"N", flat[0]}},
                            {{"w", layer.values.reshaped(flat)},
                             {"m", layer.mean_slope},
                             {"v", layer.mean_square},
                             {"slope", arguments.arrays.at("d_" + name).reshaped(flat)},
                             {"rate", rate}}});
  }
}

}  // namespace dojo::learn
