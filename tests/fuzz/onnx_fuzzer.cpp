// Any bytes must either become kernels or be refused with an Error.
#include <algorithm>
#include <cstdint>
#include <string>

#include "core/graph/constants.h"
#include "core/graph/plan.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "frontend/onnx/import.h"
#include "support/mapping.h"

namespace dojo {
namespace {

/// A few bytes can ask for gigabytes of constants, which are valid but take too long.
bool has_large_constants(const graph::Graph& graph) {
  return std::ranges::any_of(graph.live_tensors(), [&](const std::string& name) {
    return graph.node(name).is_constant && graph::work_of(graph.node(name)) > 20'000;
  });
}

void import_and_plan(const std::string& bytes) {
  onnx::File file(bytes_array(bytes), /*folder=*/{});
  graph::Graph graph = onnx::import_model(file, {}).graph;
  if (has_large_constants(graph)) return;
  Sizes typical;
  for (const std::string& size : graph.sizes()) {
    typical[size] = 8;
  }
  const Program interface = graph::interface_of(graph, "fuzz");
  for (const Program& kernel : graph::plan_model(std::move(graph), interface, typical).kernels) {
    read_program(to_text(kernel), "<kernel>");
  }
}

}  // namespace
}  // namespace dojo

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    dojo::import_and_plan({reinterpret_cast<const char*>(data), size});
  } catch (const dojo::Error&) {
    return 0;
  }
  return 0;
}
