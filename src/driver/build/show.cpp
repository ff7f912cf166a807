#include "driver/build/show.h"

#include "core/graph/plan.h"
#include "core/model/names.h"
#include "driver/build/read_model.h"

namespace dojo {
namespace {

graph::BoundModel described_onnx(const Source& source, const SourceOptions& options,
                                 const std::optional<OnnxSlopes>& slopes) {
  graph::BoundModel model;
  in_source(source, [&] {
    GraphEntry entry = read_onnx(source, options, slopes);
    model = graph::describe(std::move(entry.graph), as_identifier(entry.interface.name),
                            {.is_for_gradient = slopes.has_value()});
  });
  return model;
}

}  // namespace

graph::BoundModel read_definition(const Source& source, const SourceOptions& options) {
  if (source.is_onnx()) return described_onnx(source, options, std::nullopt);
  return {read_written_model(source, options).definition};
}

graph::BoundModel read_definition_for_gradient(const Source& source, const SourceOptions& options) {
  return described_onnx(source, options, OnnxSlopes{});
}

ModelDefinition with_expert_moves(ModelDefinition model) {
  for (ModelEntry& entry : model.entries) {
    const Schedule moves =
        graph::moves_to_play(entry_graph(model, entry, {}, needs_handle(model)).graph, entry.moves);
    entry.moves.clear();
    for (const Move& move : moves) {
      entry.moves.push_back({move});
    }
  }
  return model;
}

}  // namespace dojo
