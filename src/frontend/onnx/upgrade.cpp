#include "frontend/onnx/upgrade.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace dojo::onnx {
namespace {

constexpr std::int64_t kOldestUpgraded = 11;

class Upgrader {
 public:
  Upgrader(ModelEditor& editor, std::int64_t from, std::int64_t to, const RankOf& rank_of)
      : editor_(editor), from_(from), to_(to), rank_of_(rank_of) {}

  void upgrade(const proto::Node& node) {
    const std::string& op = node.op_type;
    if (!node.domain.empty()) return;
    if (std::ranges::any_of(node.attributes,
                            [](const auto& each) { return each.graph != nullptr; }))
      refuse(op + " has an inner graph");
    if ((op == "GroupNormalization" && crosses(21)) || (op == "RoiAlign" && crosses(16)) ||
        ((op == "DFT" || op == "GridSample") && crosses(20))) {
      refuse(op + " has another meaning there");
    }
    if (op == "Dropout" && crosses(12)) editor_.edit(node).dropped_attributes.insert("ratio");
    const bool is_early = op == "ReduceSum" || op == "Squeeze" || op == "Unsqueeze";
    if ((is_early || op.starts_with("Reduce")) && crosses(is_early ? 13 : 18))
      make_input(node, "axes");
    if (op == "Split") upgrade_split(node);
    if ((op == "Softmax" || op == "LogSoftmax" || op == "Hardmax") && crosses(13))
      upgrade_softmax(node);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    fail("it must go from opset {} to {}, and {}; onnx.version_converter can convert the model",
         from_, to_, reason);
  }

 private:
  bool crosses(std::int64_t version) const { return from_ < version && version <= to_; }

  void make_input(const proto::Node& node, const std::string& name) {
    const proto::Attribute* attribute = attribute_of(node, name);
    if (attribute == nullptr) return;
    const Array list(Type::I64, {std::ssize(attribute->integers)});
    for (std::int64_t position = 0; position < list.count(); ++position) {
      list.set_integer(position, attribute->integers[position]);
    }
    NodeEdit& edit = editor_.edit(node);
    edit.dropped_attributes.insert(name);
    edit.inputs.push_back(editor_.add_initializer(node.outputs.at(0) + '_' + name, list));
  }

  void upgrade_split(const proto::Node& node) {
    if (crosses(13)) make_input(node, "split");
    NodeEdit& edit = editor_.edit(node);
    const bool has_lengths = edit.inputs.size() > 1 && !edit.inputs[1].empty();
    if (crosses(18) && !has_lengths) edit.attributes["num_outputs"] = std::ssize(node.outputs);
  }

  /// It used to run over all the axes from `axis` on.
  void upgrade_softmax(const proto::Node& node) {
    const std::int64_t axis = integer_of(node, "axis", 1);
    const std::string& input = node.inputs.at(0);
    NodeEdit& edit = editor_.edit(node);
    edit.attributes["axis"] = -1;
    if (axis == -1 || std::cmp_equal(axis + 1, rank_of_(input))) return;
    const std::string shape = editor_.fresh_name(input + "_shape");
    edit.inputs[0] = editor_.fresh_name(input + "_rows");
    edit.outputs.at(0) = editor_.fresh_name(node.outputs[0] + "_rows");
    edit.before.push_back({"Shape", {input}, shape});
    edit.before.push_back({"Flatten", {input}, edit.inputs[0], {{"axis", axis}}});
    edit.after.push_back({"Reshape", {edit.outputs[0], shape}, node.outputs[0]});
  }

  ModelEditor& editor_;
  std::int64_t from_;
  std::int64_t to_;
  const RankOf& rank_of_;
};

}  // namespace

void raise_opset(ModelEditor& editor, std::int64_t version, const RankOf& rank_of) {
  const proto::ModelProto& model = editor.original();
  const std::int64_t present = model.opsets.at("");
  editor.set_opset(std::max(present, version));
  if (present >= version) return;
  Upgrader upgrader(editor, present, version, rank_of);
  if (present < kOldestUpgraded) upgrader.refuse("too much has changed since");
  if (!model.functions.empty()) upgrader.refuse("it has functions of its own");
  for (const proto::Node& node : model.graph.nodes) {
    upgrader.upgrade(node);
  }
}

const proto::Attribute* attribute_of(const proto::Node& node, std::string_view name) {
  const auto found = std::ranges::find(node.attributes, name, &proto::Attribute::name);
  return found == node.attributes.end() ? nullptr : &*found;
}

std::int64_t integer_of(const proto::Node& node, std::string_view name, std::int64_t absent) {
  const proto::Attribute* attribute = attribute_of(node, name);
  return attribute && !attribute->integers.empty() ? attribute->integers.front() : absent;
}

}  // namespace dojo::onnx
