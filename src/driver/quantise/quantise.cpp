#include "driver/quantise/quantise.h"

#include <algorithm>
#include <cmath>

#include "driver/bench/model_bench.h"
#include "driver/build/plan_source.h"
#include "driver/quantise/layers.h"
#include "driver/quantise/probe.h"
#include "driver/quantise/rounding.h"
#include "frontend/onnx/upgrade.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo::quantise {
namespace {

namespace fs = std::filesystem;

/// The first with a scale for each channel, and the first with blocks and 4 bits.
constexpr std::int64_t kOpsetForBytes = 13;
constexpr std::int64_t kOpsetForNibbles = 21;
constexpr std::size_t kLargestModel = (std::size_t{2} << 30) - 1;
/// Some runtimes divide a bias by both scales, which for a dead channel would overflow i32.
constexpr double kLeastShareOfScale = 0x1p-10;
constexpr double kSecondsOfTimingLayers = 0.5;

Array scalar_of(Type type, double value) {
  const Array scalar(type, {});
  scalar.set_real(0, value);
  return scalar;
}

class Quantiser {
 public:
  Quantiser(const Source& source, const Request& request, const BuildOptions& options)
      : source_(source),
        request_(request),
        options_(options),
        interface_(read_interface(source, options)),
        file_(source.bytes(), source.path.parent_path()),
        editor_(file_),
        layers_(layers_of(file_.model().graph, request.kept)) {
    if (std::ranges::count(layers_, "", &Layer::left_alone) == 0)
      fail(
          "{} has nothing to quantise: that takes a Conv, Gemm or MatMul whose second input is an "
          "initializer of at least 256 f32 numbers, which nothing else reads",
          source.file);
    if (!request.calibration.empty()) samples_ = read_samples(request.calibration, interface_);
    if (!samples_.empty())
      options_.typical.merge(arguments_for(interface_, samples_.front()).sizes);
  }

  void require_room(const fs::path& destination, const Force& force) const {
    std::vector<fs::path> inputs{source_.path, request_.calibration};
    for (const onnx::proto::Tensor& tensor : file_.model().graph.initializers) {
      if (tensor.external_data.contains("location"))
        inputs.push_back(source_.path.parent_path() / tensor.external_data.at("location"));
    }
    require_not_input(destination, inputs);
    require_replaceable(destination, FileKind::QuantisedModel, force);
  }

  Report run(const fs::path& destination) {
    const bool has_nibbles = is_nibble(request_.weights) || request_.activations == Type::U4;
    onnx::raise_opset(editor_, has_nibbles ? kOpsetForNibbles : kOpsetForBytes,
                      [&](const std::string& tensor) { return rank_of(tensor); });
    Report report{.samples = samples_.size()};
    for (const Layer& layer : layers_) {
      report.layers.push_back(quantise_weights(layer));
    }
    if (!samples_.empty()) calibrate(report);
    const std::string model = editor_.bytes(/*embeds_data=*/true);
    if (model.size() + kQuantisedByDojo.size() > kLargestModel)
      fail("the quantised model would be over 2 GiB, which one .onnx file cannot hold");
    write_file(destination, std::string(kQuantisedByDojo) + model);
    compare(build(source_, options_), build(read_source(destination), options_), report);
    return report;
  }

 private:
  std::size_t rank_of(const std::string& tensor) {
    onnx::ModelEditor editor(file_);
    editor.add_output(tensor);
    return read_interface(source_of(editor, source_), options_)
        .parameters.back()
        .buffer.shape.size();
  }

  LayerReport quantise_weights(const Layer& layer) {
    const std::string& name = layer.weights->name;
    const Array weights = file_.elements(*layer.weights);
    if (!layer.left_alone.empty())
      return {layer.name(), layer.left_alone, {weights.bytes(), weights.bytes()}};
    const bool has_blocks = is_nibble(request_.weights);
    const std::size_t axis = has_blocks ? layer.input_axis : layer.output_axis;
    RoundedWeights rounded;
    try {
      rounded = has_blocks ? round_by_block(weights, axis)
                           : round_by_channel(weights, axis,
                                              request_.activations ? kLeastShareOfScale : 0);
    } catch (const Error& error) {
      fail("cannot quantise {}: {}", in_quotes(name), error.what());
    }
    onnx::NewNode node{"DequantizeLinear",
                       {editor_.add_initializer(name + "_codes", rounded.codes),
                        editor_.add_initializer(name + "_scales", rounded.scales)},
                       name,
                       {{"axis", axis}}};
    if (has_blocks) {
      node.attributes["block_size"] = kBlockOfNibbles;
    } else {
      // Runtimes fuse only those that say their zero points.
      node.inputs.push_back(
          editor_.add_initializer(name + "_zeros", Array::zeros(Type::I8, rounded.scales.shape())));
    }
    editor_.replace_initializer(node);
    return {.name = layer.name(),
            .bytes = {weights.bytes(), rounded.codes.bytes() + rounded.scales.bytes()},
            .weight_error = rounded.error};
  }

  /// The probe of the original shows each layer's output, and then each one's input.
  void calibrate(Report& report) {
    std::vector<std::string> outputs;
    std::vector<std::string> inputs;
    for (const Layer& layer : layers_) {
      outputs.push_back(layer.node->outputs[0]);
      inputs.push_back(layer.node->inputs[0]);
    }
    std::vector<std::string> both = outputs;
    if (request_.activations) both.insert(both.end(), inputs.begin(), inputs.end());
    const Probe original(onnx::ModelEditor(file_), source_, both, options_);
    if (request_.activations) quantise_inputs(histograms_of_inputs(original));
    const Probe quantised(editor_, source_, outputs, options_);
    std::vector<ErrorTally> tallies(layers_.size());
    for (const Sample& sample : samples_) {
      const std::vector<Array> before = original.run(sample);
      const std::vector<Array> after = quantised.run(sample);
      for (std::size_t number = 0; number < layers_.size(); ++number) {
        tallies[number].add(before[number], after[number]);
        report.layers[number].output_error = tallies[number].error();
      }
    }
  }

  std::vector<Histogram> histograms_of_inputs(const Probe& original) const {
    std::vector<Histogram> histograms(layers_.size());
    for (const auto pass : {&Histogram::widen, &Histogram::count}) {
      for (std::size_t sample = 0; sample < samples_.size(); ++sample) {
        const std::vector<Array> seen = original.run(samples_[sample]);
        for (std::size_t number = 0; number < layers_.size(); ++number) {
          if (!layers_[number].left_alone.empty()) continue;
          try {
            (histograms[number].*pass)(seen[layers_.size() + number]);
          } catch (const Error& error) {
            fail("cannot calibrate the input of {} on sample {}: {}",
                 in_quotes(layers_[number].name()), sample, error.what());
          }
        }
      }
    }
    return histograms;
  }

  /// Layers that read one tensor share its integers.
  void quantise_inputs(const std::vector<Histogram>& histograms) {
    const Type type = request_.activations.value();
    std::map<std::string, std::string> stand_ins;
    for (std::size_t number = 0; number < layers_.size(); ++number) {
      if (!layers_[number].left_alone.empty()) continue;
      onnx::NodeEdit& edit = editor_.edit(*layers_[number].node);
      const std::string input = edit.inputs[0];
      if (!stand_ins.contains(input)) {
        if (histograms[number].is_all_zeros()) {
          fail("the input of {} is 0 in all the samples; give others, or --keep it",
               in_quotes(layers_[number].name()));
        }
        const Grid grid = histograms[number].best_grid(type);
        const std::string scale =
            editor_.add_initializer(input + "_scale", scalar_of(Type::F32, grid.scale));
        const std::string zero = editor_.add_initializer(
            input + "_zero", scalar_of(type, static_cast<double>(grid.zero_point)));
        const std::string codes = editor_.fresh_name(input + "_codes");
        stand_ins[input] = editor_.fresh_name(input + "_rounded");
        edit.before.push_back({"QuantizeLinear", {input, scale, zero}, codes});
        edit.before.push_back({"DequantizeLinear", {codes, scale, zero}, stand_ins[input]});
      }
      edit.inputs[0] = stand_ins[input];
    }
  }

  void compare(const Build& before, const Build& after, Report& report) const {
    const Arguments arguments = samples_.empty()
                                    ? plausible_arguments(before.program, before.entry().typical, 0)
                                    : arguments_for(before.program, samples_.front());
    report.comparison = compare_models(before, after, arguments);
    if (samples_.empty()) report.comparison.outputs.clear();
    for (std::size_t side = 0; const Build* built : {&before, &after}) {
      for (const LayerTiming& timing : bench_model(*built, 0, kSecondsOfTimingLayers).layers) {
        const auto layer = std::ranges::find(report.layers, timing.layer, &LayerReport::name);
        if (layer != report.layers.end()) layer->seconds[side] += timing.seconds;
      }
      ++side;
    }
  }

  const Source& source_;
  const Request& request_;
  BuildOptions options_;
  Program interface_;
  onnx::File file_;
  onnx::ModelEditor editor_;
  std::vector<Layer> layers_;
  std::vector<Sample> samples_;
};

}  // namespace

Report quantise_model(const Source& source, const Request& request, const BuildOptions& options,
                      const fs::path& destination, const Force& force) {
  if (request.activations && request.calibration.empty())
    fail("to quantise activations takes samples of the inputs; give them with --calibration");
  Quantiser quantiser(source, request, options);
  quantiser.require_room(destination, force);
  return quantiser.run(destination);
}

}  // namespace dojo::quantise
