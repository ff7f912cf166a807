#include "frontend/notation/repeats.h"

#include "frontend/notation/limits.h"

namespace dojo::notation {
namespace {

std::string element_name(const std::string& list, std::int64_t position) {
  return fmt::format("{}_{}", list, position);
}

class RepeatWriter {
 public:
  explicit RepeatWriter(Sizes fixed) : values_(std::move(fixed)) {}

  /// Returns how many parameters the first `shared` have become.
  std::size_t write_out(KernelSyntax& entry, std::size_t shared) {
    std::vector<ParameterSyntax> parameters;
    std::size_t now_shared = 0;
    for (std::size_t at = 0; at < entry.parameters.size(); ++at) {
      add_parameter(entry.parameters[at], parameters);
      if (at < shared) now_shared = parameters.size();
    }
    entry.parameters = std::move(parameters);
    Statements body;
    add_lines(entry.body, body);
    entry.body = std::move(body);
    return now_shared;
  }

 private:
  void add_parameter(const ParameterSyntax& parameter, std::vector<ParameterSyntax>& out) {
    if (!parameter.typed.count) {
      out.push_back(parameter);
      return;
    }
    const std::int64_t length = lengths_[parameter.typed.name] = number(*parameter.typed.count);
    for (std::int64_t position = 0; position < length; ++position) {
      count_copy(parameter.typed.location);
      Typed& element = out.emplace_back(parameter).typed;
      element.name = element_name(element.name, position);
      element.count = nullptr;
    }
  }

  void add_lines(const Statements& lines, Statements& out) {
    for (const Statement& line : lines) {
      count_copy(line.location);
      if (const auto* loop = std::get_if<ForBlock>(&line.value)) {
        add_copies(*loop, out);
        continue;
      }
      Statement& copy = out.emplace_back(line);
      if (auto* call = std::get_if<Assignment>(&copy.value)) {
        call->value = resolved(call->value);
        for (NodePtr& target : call->targets) {
          target = resolved(target);
        }
      } else if (auto* declaration = std::get_if<Declaration>(&copy.value)) {
        if (declaration->fill) declaration->fill = resolved(declaration->fill);
      }
    }
  }

  void add_copies(const ForBlock& loop, Statements& out) {
    const Binder& index = loop.binder;
    if (index.step || loop.marks != Marks{})
      fail_at(index.location, "a model's loop takes no step and no mark");
    if (values_.contains(index.name))
      fail_at(index.location, "'{}' already names a size or a loop's index", index.name);
    const std::int64_t stop = number(*index.stop);
    for (std::int64_t value = number(*index.start); value < stop; ++value) {
      count_copy(index.location);
      values_[index.name] = value;
      indices_.insert(index.name);
      add_lines(loop.body, out);
    }
    values_.erase(index.name);
    indices_.erase(index.name);
  }

  NodePtr resolved(const NodePtr& node) const {
    Node copy = *node;
    if (is_bare_name(copy) && indices_.contains(copy.name)) {
      return std::make_shared<const Node>(
          Node{.location = copy.location, .literal = index_value(values_.at(copy.name))});
    }
    if (copy.kind == NodeKind::Reference && lengths_.contains(copy.name)) {
      copy.name = element_name(copy.name, position_in_list(copy));
      copy.operands.clear();
    }
    for (NodePtr& operand : copy.operands) {
      operand = resolved(operand);
    }
    return std::make_shared<const Node>(std::move(copy));
  }

  std::int64_t position_in_list(const Node& element) const {
    if (element.operands.size() != 1)
      fail_at(element.location, "'{0}' is a list; pick one tensor, as in {0}[0]", element.name);
    const std::int64_t position = number(*element.operands.front());
    const std::int64_t length = lengths_.at(element.name);
    if (position < 0 || position >= length)
      fail_at(element.location, "'{}' has {} tensors, so none is at {}", element.name, length,
              position);
    return position;
  }

  std::int64_t number(const Node& node) const {
    const std::int64_t value = unbounded_number(node);
    if (value > kLargestNumber || value < -kLargestNumber)
      fail_at(node.location, "this is {}, and the limit is {}", value, kLargestNumber);
    return value;
  }

  std::int64_t unbounded_number(const Node& node) const {
    if (node.literal && is_integer(node.literal->type()))
      return to_index(*node.literal).constant_term();
    if (is_bare_name(node) && values_.contains(node.name)) return values_.at(node.name);
    if (is_bare_name(node)) {
      fail_at(node.location,
              "a model's lists and loops need fixed sizes; give one with --size {}=N", node.name);
    }
    const bool is_binary = node.kind == NodeKind::Operation && node.operands.size() == 2;
    if (!is_binary || (node.op != Op::Add && node.op != Op::Sub && node.op != Op::Mul))
      fail_at(node.location, "a model's lists and loops take whole numbers, sizes and + - *");
    const std::int64_t left = number(*node.operands[0]);
    const std::int64_t right = number(*node.operands[1]);
    if (node.op == Op::Mul) return left * right;
    return node.op == Op::Add ? left + right : left - right;
  }

  void count_copy(Location location) {
    if (++copies_ > kMaxStatements)
      fail_at(location, "written out, the model has over {} lines and parameters", kMaxStatements);
  }

  static constexpr std::int64_t kLargestNumber = INT32_MAX;

  Sizes values_;
  Names indices_;
  Sizes lengths_;
  std::size_t copies_ = 0;
};

}  // namespace

ModelSyntax with_repeats_written_out(ModelSyntax model, const Sizes& fixed) {
  const std::size_t shared = model.shared;
  for (KernelSyntax& entry : model.entries) {
    model.shared = RepeatWriter(fixed).write_out(entry, shared);
  }
  return model;
}

}  // namespace dojo::notation
