// Restates a model in a later opset.
#pragma once

#include <functional>

#include "frontend/onnx/editor.h"

namespace dojo::onnx {

using RankOf = std::function<std::size_t(const std::string& tensor)>;

/// Does nothing if the model has that version already, or a later one. Fails, with advice, on a
/// model that would need more than the usual changes.
void raise_opset(ModelEditor& editor, std::int64_t version, const RankOf& rank_of);

/// Null if the node has none of that name.
const proto::Attribute* attribute_of(const proto::Node& node, std::string_view name);
std::int64_t integer_of(const proto::Node& node, std::string_view name, std::int64_t absent);

}  // namespace dojo::onnx
