// Changes the main graph of a model, and carries all else over as it was written.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/onnx/file.h"

namespace dojo::onnx {

using IntegerAttributes = std::map<std::string, std::int64_t>;

struct NewNode {
  std::string op_type;
  std::vector<std::string> inputs;
  std::string output;
  IntegerAttributes attributes;
};

struct NodeEdit {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::set<std::string> dropped_attributes;
  /// These replace any of their names.
  IntegerAttributes attributes;
  std::vector<NewNode> before;
  std::vector<NewNode> after;
};

class ModelEditor {
 public:
  explicit ModelEditor(File& file);

  const proto::ModelProto& original() const { return file_->model(); }
  /// A name like `wanted` that no tensor has.
  std::string fresh_name(const std::string& wanted);

  /// `node` is one of the original's.
  NodeEdit& edit(const proto::Node& node);
  /// Returns its name.
  std::string add_initializer(const std::string& wanted, const Array& elements);
  /// The node's output is the initializer that it stands in for.
  void replace_initializer(NewNode node);
  void add_output(const std::string& tensor) { outputs_.push_back(tensor); }
  void set_opset(std::int64_t version) { opset_ = version; }

  /// External data stays where it is, unless it is embedded.
  std::string bytes(bool embeds_data) const;

 private:
  std::string graph_bytes(std::string_view original, bool embeds_data) const;
  void add_nodes(std::string& graph, std::string_view original, const proto::Node& node) const;

  File* file_;
  std::set<std::string> names_;
  std::map<const proto::Node*, NodeEdit> edits_;
  std::vector<std::pair<std::string, Array>> initializers_;
  std::map<std::string, NewNode> replaced_;
  std::vector<std::string> outputs_;
  std::int64_t opset_ = 0;
};

}  // namespace dojo::onnx
