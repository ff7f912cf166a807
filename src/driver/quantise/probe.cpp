#include "driver/quantise/probe.h"

namespace dojo::quantise {
namespace {

Source with_outputs(onnx::ModelEditor& editor, const Source& original,
                    const std::vector<std::string>& tensors) {
  for (const std::string& tensor : tensors) {
    editor.add_output(tensor);
  }
  return source_of(editor, original);
}

}  // namespace

Source source_of(const onnx::ModelEditor& editor, const Source& original) {
  return {editor.bytes(/*embeds_data=*/false), original.file, original.path, Source::Format::Onnx};
}

Probe::Probe(onnx::ModelEditor editor, const Source& original,
             const std::vector<std::string>& tensors, const BuildOptions& options)
    : tensors_(tensors.size()),
      library_(load(build(with_outputs(editor, original, tensors), options))) {}

std::vector<Array> Probe::run(const Sample& sample) const {
  const std::vector<Parameter>& parameters = library_.program().parameters;
  const Arguments arguments = arguments_for(library_.program(), sample);
  BoundCall(library_, arguments)();
  std::vector<Array> seen;
  for (const Parameter& parameter : std::span(parameters).last(tensors_)) {
    seen.push_back(arguments.arrays.at(parameter.buffer.name));
  }
  return seen;
}

}  // namespace dojo::quantise
