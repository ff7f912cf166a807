#include "frontend/notation/models.h"

#include <algorithm>
#include <cctype>

#include "core/ir/print.h"
#include "core/ir/print_expr.h"
#include "core/ir/traverse.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/match_shapes.h"
#include "frontend/notation/signature.h"
#include "frontend/notation/source.h"
#include "frontend/notation/statements.h"
#include "support/suggest.h"

namespace dojo::notation {
namespace {

std::string type_and_shape(const Buffer& buffer) {
  return fmt::format("{}{}", type_name(buffer.type), ExprPrinter().brackets(buffer.shape));
}

Index element_count(const Buffer& buffer) {
  Index count = 1;
  for (const Index& extent : buffer.shape) {
    count = count * extent;
  }
  return count;
}

/// Whether some positive sizes may give the two as many elements.
bool may_match(const Buffer& source, const Buffer& result) {
  const auto is_negative = [](const Index& extent) { return extent.as_constant().value_or(0) < 0; };
  if (std::ranges::any_of(result.shape, is_negative)) return false;
  const Index difference = element_count(source) - element_count(result);
  if (const auto constant = difference.as_constant()) return *constant == 0;
  const bool is_one_product =
      difference.terms().size() == 1 && difference.constant_term() == 0 &&
      std::ranges::all_of(difference.terms().front().factors,
                          [](const Atom& atom) { return Index(atom).as_variable() != nullptr; });
  return !is_one_product;
}

/// An entry's name becomes part of those of C functions and, in capitals, of their error codes.
void claim_entry_name(const KernelSyntax& entry, Names& taken) {
  std::string folded;
  for (const unsigned char character : entry.name) {
    if (std::isalnum(character) == 0 && character != '_')
      fail_at(entry.location, "an entry's name may have only ASCII letters, digits and '_'");
    folded += static_cast<char>(std::tolower(character));
  }
  if (!taken.insert(folded).second)
    fail_at(entry.location, "'{}' already names an entry, letter case aside", entry.name);
}

[[noreturn]] void fail_for_kind_of_statement(Location location) {
  fail_at(location,
          "a model has only calls of kernels, as in 'y = linear(x, w)', and declarations by "
          "reshape() or values(); "
          "put this in a kernel");
}

class EntryElaborator {
 public:
  EntryElaborator(const KernelSyntax& syntax, const Module& module, Budget& budget,
                  const std::string& file)
      : syntax_(syntax),
        module_(module),
        context_{callees_, budget, &syntax,
                 Program{.name = syntax.name, .strict = syntax.strict, .file = file}} {}

  ModelEntry run() {
    at_location(syntax_.location, [&] { read_signature(context_); });
    for (const ParameterSyntax& parameter : syntax_.parameters) {
      if (parameter.typed.blocks)
        fail_at(parameter.typed.location,
                "a model's parameters are dense; pass the arrays of the blocks");
    }
    for (const Parameter& parameter : argument_parameters(context_.program)) {
      tensors_[parameter.buffer.name] = parameter.buffer;
    }
    for (const Statement& statement : syntax_.body) {
      context_.budget.count_statement(statement.location);
      at_location(statement.location, [&] { read_line(statement); });
    }
    for (const Parameter& result : result_parameters(context_.program)) {
      if (!tensors_.contains(result.buffer.name))
        fail_at(result.location, "nothing gives the result '{}' a value", result.buffer.name);
    }
    for (const auto& [location, words] : syntax_.moves) {
      entry_.moves.push_back({{words.front(), {words.begin() + 1, words.end()}}, location});
    }
    entry_.interface = context_.program;
    return entry_;
  }

 private:
  void read_line(const Statement& statement) {
    if (const auto* assignment = std::get_if<Assignment>(&statement.value)) {
      entry_.body.push_back({read_call(*assignment, statement.location), statement.location});
    } else if (const auto* declaration = std::get_if<Declaration>(&statement.value)) {
      read_declaration(*declaration, statement.location);
    } else if (std::holds_alternative<SizeDefinition>(statement.value) ||
               std::holds_alternative<RequireLine>(statement.value)) {
      read_statements(context_, {statement}, context_.program.body);
    } else {
      fail_for_kind_of_statement(statement.location);
    }
  }

  void read_declaration(const Declaration& declaration, Location location) {
    const Node* fill = declaration.fill.get();
    if (fill == nullptr || fill->kind != NodeKind::Call) fail_for_kind_of_statement(location);
    if (fill->name != "reshape" && fill->name != "values") {
      fail_at(location, "a call's result takes no type; write '{} = {}(...)'",
              declaration.typed.name, kernel_named(*fill).name);
    }
    const Typed& typed = declaration.typed;
    Buffer result{typed.name, part_type(typed.type), read_shape(context_, typed.shape)};
    if (is_complex(typed.type)) result.shape.emplace_back(2);
    if (fill->name == "reshape") {
      entry_.body.push_back({read_reshape(result, *fill), location});
    } else {
      entry_.body.push_back({read_table(result, *fill), location});
    }
    give(result, location);
  }

  Reshape read_reshape(const Buffer& result, const Node& call) const {
    if (call.operands.size() != 1) fail_at(call.location, "reshape() takes one tensor");
    const Buffer& source = tensor_named(*call.operands.front());
    if (source.type != result.type || !may_match(source, result)) {
      fail_at(call.location, "'{}' is {}, which cannot be reshaped to {}", source.name,
              type_and_shape(source), type_and_shape(result));
    }
    return {result, source.name};
  }

  Table read_table(const Buffer& result, const Node& call) {
    const bool is_fixed = std::ranges::all_of(
        result.shape, [](const Index& extent) { return extent.as_constant() >= 0; });
    if (!is_fixed || element_count(result) != std::ssize(call.operands)) {
      fail_at(call.location, "{} cannot fill {}", counted(call.operands.size(), "value"),
              type_and_shape(result));
    }
    Table table{result};
    for (const NodePtr& operand : call.operands) {
      table.values.push_back(
          assigned(read_value(context_, *operand), result.type, result.name, operand->location));
      const auto* number = table.values.back().as<Constant>();
      if (number == nullptr) fail_at(operand->location, "values() takes only numbers");
      if (is_integer(result.type) && (number->integer < lowest_integer(result.type) ||
                                      number->integer > highest_integer(result.type)))
        fail_at(operand->location, "{} does not fit {}", number->integer, type_name(result.type));
    }
    return table;
  }

  KernelCall read_call(const Assignment& assignment, Location location) {
    const Node& node = *assignment.value;
    if (node.kind != NodeKind::Call || assignment.update || !assignment.binders.empty() ||
        assignment.stream)
      fail_for_kind_of_statement(location);
    const Program& kernel = kernel_named(node);
    const std::vector<Parameter> results = result_parameters(kernel);
    const std::size_t inputs = kernel.parameters.size() - results.size();
    if (node.operands.size() != inputs)
      fail_at(node.location, "'{}' takes {}, not {}", node.name, counted(inputs, "argument"),
              node.operands.size());
    if (assignment.targets.size() != results.size()) {
      fail_at(node.location, "'{}' gives {}, not {}", node.name, counted(results.size(), "result"),
              assignment.targets.size());
    }

    KernelCall call{.kernel = kernel.name, .label = assignment.label};
    std::vector<Passed> passed;
    Names written;
    for (std::size_t at = 0; at < inputs; ++at) {
      read_argument(kernel.parameters[at], *node.operands[at], call, passed);
      if (kernel.parameters[at].role == Role::InOut) claim_written(*node.operands[at], written);
    }
    match_shapes(kernel, passed, node.location, context_.budget, call.sizes);
    for (const NodePtr& target : assignment.targets) {
      claim_written(*target, written);
      Buffer result = sized(results[call.results.size()].buffer, call.sizes);
      result.name = call.results.emplace_back(target->name);
      give(result, target->location);
    }
    return call;
  }

  void read_argument(const Parameter& parameter, const Node& node, KernelCall& call,
                     std::vector<Passed>& passed) {
    const Buffer& wanted = parameter.buffer;
    if (parameter.role == Role::Size) {
      call.sizes[wanted.name] = read_size(context_, node, "a size");
      return;
    }
    if (parameter.passes_by_value() && !(is_bare_name(node) && tensors_.contains(node.name))) {
      const Expr number =
          assigned(read_value(context_, node), wanted.type, wanted.name, node.location);
      if (!buffers_read(number).empty())
        fail_at(node.location, "a model computes nothing from tensors; put this in a kernel");
      call.arguments.emplace_back(number);
      return;
    }
    const Buffer& tensor = tensor_named(node);
    if (tensor.type != wanted.type || tensor.shape.size() != wanted.shape.size()) {
      fail_at(node.location, "'{}' wants {} for '{}' at {}, but '{}' is {}", call.kernel,
              type_and_shape(wanted), wanted.name, place(parameter.location), tensor.name,
              type_and_shape(tensor));
    }
    call.arguments.emplace_back(tensor.name);
    passed.push_back({&parameter, tensor.shape, node.location});
  }

  const Program& kernel_named(const Node& call) const {
    std::vector<std::string> names;
    for (const Program& kernel : module_.kernels) {
      if (kernel.name == call.name) return kernel;
      names.push_back(kernel.name);
    }
    if (call.name == "reshape" || call.name == "values")
      fail_at(call.location, "{0}() needs a type and a shape, as in 'v: f32[N, 4] = {0}(...)'",
              call.name);
    fail_at(call.location, "there is no kernel '{}' in this file{}", call.name,
            did_you_mean(call.name, names));
  }

  const Buffer& tensor_named(const Node& node) const {
    require_whole_tensor(node);
    if (const auto found = tensors_.find(node.name); found != tensors_.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [name, tensor] : tensors_) {
      names.push_back(name);
    }
    fail_at(node.location, "no tensor '{}' has a value here{}", node.name,
            did_you_mean(node.name, names));
  }

  static void require_whole_tensor(const Node& node) {
    if (!is_bare_name(node))
      fail_at(node.location,
              "a model works on whole tensors, by their names; put this in a kernel");
  }

  void claim_written(const Node& node, Names& written) const {
    require_whole_tensor(node);
    require_writable(node.name, node.location);
    if (!written.insert(node.name).second)
      fail_at(node.location, "this call writes '{}' twice", node.name);
  }

  void require_writable(const std::string& name, Location location) const {
    const Symbol* symbol = context_.scope.find(name);
    if (symbol == nullptr) return;
    if (symbol->as<View>() == nullptr)
      fail_at(location, "'{}' already names {}, at {}", name, symbol->kind(),
              place(symbol->location));
    if (!symbol->as<View>()->writable)
      fail_at(location,
              "'{}' is read only; use another name, or 'inout' to change the caller's array", name);
  }

  void give(const Buffer& tensor, Location location) {
    require_writable(tensor.name, location);
    const Parameter* declared = context_.program.parameter(tensor.name);
    if (declared != nullptr && declared->buffer != tensor) {
      fail_at(location, "'{}' is declared {} at {}, but this gives it {}", tensor.name,
              type_and_shape(declared->buffer), place(declared->location), type_and_shape(tensor));
    }
    tensors_[tensor.name] = tensor;
  }

  const KernelSyntax& syntax_;
  const Module& module_;
  const Callees callees_;
  Context context_;
  ModelEntry entry_;
  /// Those that have a value by now.
  Buffers tensors_;
};

}  // namespace

ModelDefinition elaborate_model(const ModelSyntax& syntax, const Module& module,
                                const std::string& file) {
  ModelDefinition model{.name = syntax.name, .shared = syntax.shared};
  Budget budget;
  Names entries;
  Names called;
  for (const KernelSyntax& entry : syntax.entries) {
    if (syntax.entries.size() > 1) claim_entry_name(entry, entries);
    for (const ModelStmt& stmt :
         model.entries.emplace_back(EntryElaborator(entry, module, budget, file).run()).body) {
      if (const auto* call = std::get_if<KernelCall>(&stmt.value)) called.insert(call->kernel);
    }
  }
  std::ranges::copy_if(module.kernels, std::back_inserter(model.kernels),
                       [&](const Program& kernel) { return called.contains(kernel.name); });
  return model;
}

}  // namespace dojo::notation
