#include "frontend/onnx/library.h"

#include <algorithm>

#include "core/graph/calls.h"
#include "frontend/notation/read.h"

namespace dojo::onnx {

Buffer call_library(Graph& graph, const std::string& function, const Buffer& x,
                    const Declared& argument, const Declared& result) {
  Substitution sizes;
  // What is fixed goes into the text, for the library to choose by.
  const auto text_of = [&](const Declared& array) {
    std::vector<std::string> extents;
    for (const Index& extent : array.shape) {
      const auto place = std::ranges::find(argument.shape, extent) - argument.shape.begin();
      const std::optional<std::int64_t> number = extent.as_constant();
      extents.push_back(number ? std::to_string(*number) : fmt::format("N{}", place));
      if (!number) sizes[extents.back()] = extent;
    }
    return fmt::format("{}[{}]", type_name(array.type), fmt::join(extents, ", "));
  };
  const std::string text = fmt::format("kernel call(x: {}) -> y: {}:\n    y = {}(x)\n",
                                       text_of(argument), text_of(result), function);
  const Program kernel = read_module(text, "<library>", {.is_for_gradient = true}).kernels.back();
  return add_call(graph, kernel, sizes, {x}).front();
}

}  // namespace dojo::onnx
