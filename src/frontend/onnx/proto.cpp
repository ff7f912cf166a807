// The numbers are those of the fields in onnx.proto.
#include "frontend/onnx/proto.h"

#include <bit>
#include <cstring>

#include "frontend/onnx/fields.h"
#include "support/error.h"

namespace dojo::onnx::proto {
namespace {

constexpr int kDeepestGraph = 32;

/// A repeated field may come packed or one value at a time.
void add_integers(const Field& field, std::vector<std::int64_t>& list) {
  if (!field.has_bytes) list.push_back(field.integer());
  const char* const end = field.bytes.data() + field.bytes.size();
  for (const char* next = field.bytes.data(); next != end;) {
    list.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
  }
}

template <class Real, class Bits>
void add_reals(const Field& field, std::vector<double>& list) {
  if (!field.has_bytes) list.push_back(std::bit_cast<Real>(static_cast<Bits>(field.number)));
  for (std::size_t at = 0; at + sizeof(Real) <= field.bytes.size(); at += sizeof(Real)) {
    Real value = 0;
    std::memcpy(&value, field.bytes.data() + at, sizeof(Real));
    list.push_back(value);
  }
}

void add_opset(std::string_view message, Opsets& opsets) {
  opsets[domain_of(field_of(message, 1))] = field_of(message, 2).integer();
}

Tensor parse_tensor(std::string_view message) {
  Tensor tensor;
  for_each_field(message, [&](const Field& field) {
    switch (field.tag) {
      case 1: add_integers(field, tensor.dims); break;
      case 2: tensor.data_type = field.integer(); break;
      case 4: add_reals<float, std::uint32_t>(field, tensor.reals); break;
      case 5:
      case 7:
      case 11: add_integers(field, tensor.integers); break;
      case 8: tensor.name = field.text(); break;
      case 9: tensor.raw_data = field.bytes; break;
      case 10: add_reals<double, std::uint64_t>(field, tensor.reals); break;
      case 13:
        tensor.external_data[field_of(field.bytes, 1).text()] = field_of(field.bytes, 2).text();
        break;
      case 14: tensor.is_external = field.number == 1; break;
      default: break;
    }
  });
  return tensor;
}

Dimension parse_dimension(std::string_view message) {
  const Field value = field_of(message, 1);
  // Some exporters write -1 for an open dimension.
  const bool is_fixed = value.tag != 0 && value.integer() != -1;
  return {is_fixed ? std::optional(value.integer()) : std::nullopt, field_of(message, 2).text()};
}

ValueInfo parse_value_info(std::string_view message) {
  const std::string_view tensor_type = field_of(field_of(message, 2).bytes, 1).bytes;
  ValueInfo info{field_of(message, 1).text(), field_of(tensor_type, 1).integer()};
  if (const Field shape = field_of(tensor_type, 2); shape.tag != 0) {
    info.shape.emplace();
    for_each_field(shape.bytes, [&](const Field& field) {
      if (field.tag == 1) info.shape->push_back(parse_dimension(field.bytes));
    });
  }
  return info;
}

Graph parse_graph(std::string_view message, int depth);

/// A writer may leave out a single value that is zero or empty.
void fill_in_default(Attribute& attribute) {
  if (attribute.type == 1 && attribute.reals.empty()) attribute.reals = {0};
  if (attribute.type == 2 && attribute.integers.empty()) attribute.integers = {0};
  if (attribute.type == 3 && attribute.texts.empty()) attribute.texts = {""};
}

Attribute parse_attribute(std::string_view message, int depth) {
  Attribute attribute;
  for_each_field(message, [&](const Field& field) {
    switch (field.tag) {
      case 1: attribute.name = field.text(); break;
      case 2:
      case 7: add_reals<float, std::uint32_t>(field, attribute.reals); break;
      case 3:
      case 8: add_integers(field, attribute.integers); break;
      case 4:
      case 9: attribute.texts.push_back(field.text()); break;
      case 5: attribute.tensor = parse_tensor(field.bytes); break;
      case 6:
        attribute.graph = std::make_shared<const Graph>(parse_graph(field.bytes, depth + 1));
        break;
      case 20: attribute.type = field.integer(); break;
      case 21: attribute.reference = field.text(); break;
      default: break;
    }
  });
  fill_in_default(attribute);
  return attribute;
}

Node parse_node(std::string_view message, int depth) {
  Node node;
  for_each_field(message, [&](const Field& field) {
    switch (field.tag) {
      case 1: node.inputs.push_back(field.text()); break;
      case 2: node.outputs.push_back(field.text()); break;
      case 3: node.name = field.text(); break;
      case 4: node.op_type = field.text(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes, depth)); break;
      case 7: node.domain = domain_of(field); break;
      case 8: node.overload = field.text(); break;
      default: break;
    }
  });
  return node;
}

Graph parse_graph(std::string_view message, int depth) {
  if (depth > kDeepestGraph) fail("its graphs are nested more than {} deep", kDeepestGraph);
  Graph graph;
  for_each_field(message, [&](const Field& field) {
    switch (field.tag) {
      case 1: graph.nodes.push_back(parse_node(field.bytes, depth)); break;
      case 5: graph.initializers.push_back(parse_tensor(field.bytes)); break;
      case 11: graph.inputs.push_back(parse_value_info(field.bytes)); break;
      case 12: graph.outputs.push_back(parse_value_info(field.bytes)); break;
      case 15: graph.has_sparse_initializers = true; break;
      default: break;
    }
  });
  return graph;
}

Function parse_function(std::string_view message) {
  Function function;
  for_each_field(message, [&](const Field& field) {
    switch (field.tag) {
      case 1: function.name = field.text(); break;
      case 4: function.body.inputs.push_back({field.text()}); break;
      case 5: function.body.outputs.push_back({field.text()}); break;
      case 7: function.body.nodes.push_back(parse_node(field.bytes, 0)); break;
      case 9: add_opset(field.bytes, function.opsets); break;
      case 10: function.domain = domain_of(field); break;
      case 11: function.defaults.push_back(parse_attribute(field.bytes, 0)); break;
      case 13: function.overload = field.text(); break;
      default: break;
    }
  });
  return function;
}

ModelProto parse_fields(std::string_view bytes) {
  ModelProto model;
  for_each_field(bytes, [&](const Field& field) {
    if (field.tag == 7) model.graph = parse_graph(field.bytes, 0);
    if (field.tag == 8) add_opset(field.bytes, model.opsets);
    if (field.tag == 25) model.functions.push_back(parse_function(field.bytes));
  });
  return model;
}

}  // namespace

ModelProto parse_model(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (bytes.starts_with("version https://git-lfs")) {
    fail("this is a Git LFS pointer, not the model itself; fetch that with `git lfs pull`");
  }
  // Every writer puts the version of the format first.
  const bool starts_well = bytes.front() == '\x08';
  try {
    ModelProto model = parse_fields(bytes);
    if (!model.graph.outputs.empty() && !model.opsets.empty()) return model;
    if (starts_well) {
      fail("the model has no {}; the file may be truncated",
           model.graph.outputs.empty() ? "graph with outputs" : "opset version");
    }
  } catch (const protozero::end_of_buffer_exception&) {
    if (starts_well)
      fail("the file is truncated or damaged: a field runs past its {} bytes", bytes.size());
  } catch (const protozero::exception&) {
    if (starts_well) fail("the file is damaged: it is not a valid protocol buffer");
  }
  fail("this is not an ONNX model");
}

}  // namespace dojo::onnx::proto
