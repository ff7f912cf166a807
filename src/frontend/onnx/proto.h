// The parts of an ONNX file that Dojo reads. Views point into the file's bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dojo::onnx::proto {

struct Tensor {
  std::string name;
  std::int64_t data_type = 0;
  std::vector<std::int64_t> dims;
  std::optional<std::string_view> raw_data;
  /// Without raw data: the floats and doubles, or else the integers and the bits of 16-bit floats.
  std::vector<double> reals;
  std::vector<std::int64_t> integers;
  bool is_external = false;
  std::map<std::string, std::string> external_data;
};

struct Graph;

/// A single value is a list of one.
struct Attribute {
  std::string name;
  /// In a function's body: the function's attribute that gives the value.
  std::string reference;
  std::int64_t type = 0;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> texts;
  std::optional<Tensor> tensor;
  std::shared_ptr<const Graph> graph;
};

struct Node {
  std::string name;
  std::string op_type;
  std::string domain;
  std::string overload;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
};

/// It is open if it has no value, and may then have a name.
struct Dimension {
  std::optional<std::int64_t> value;
  std::string name;
};

struct ValueInfo {
  std::string name;
  /// 0 for what is not a plain tensor.
  std::int64_t data_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  bool has_sparse_initializers = false;
};

/// The version of each domain. The default domain is "".
using Opsets = std::map<std::string, std::int64_t>;

struct Function {
  std::string name;
  std::string domain;
  std::string overload;
  std::vector<Attribute> defaults;
  Opsets opsets;
  /// Its inputs and outputs have only names.
  Graph body;
};

struct ModelProto {
  Opsets opsets;
  Graph graph;
  std::vector<Function> functions;
};

/// Fails, with the likely cause, if the bytes are not a model.
ModelProto parse_model(std::string_view bytes);

}  // namespace dojo::onnx::proto
