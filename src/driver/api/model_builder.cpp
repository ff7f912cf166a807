#include <algorithm>

#include "core/ir/print.h"
#include "core/ir/spelling.h"
#include "core/model/model.h"
#include "dojo/model.h"
#include "frontend/notation/cursor.h"
#include "frontend/notation/parse_expr.h"
#include "frontend/notation/read.h"
#include "support/text.h"

namespace dojo {
namespace {

/// Whether the text is one line that `read` takes whole, so that it cannot add to the model's own
/// text.
bool is_whole(const std::string& text, const std::function<void(notation::Cursor&)>& read) {
  if (text.find_first_of("\r\n#\\") != std::string::npos) return false;
  const std::string line = text + '\n';
  try {
    notation::Cursor cursor(notation::tokenize(line));
    read(cursor);
    return cursor.at(notation::TokenKind::Newline);
  } catch (const Error&) {
    return false;
  }
}

const std::string& checked_name(const std::string& name) {
  if (!is_whole(name, [](notation::Cursor& cursor) { cursor.expect_name("a name"); }))
    fail("{} is not a name in the notation", in_quotes(name));
  return name;
}

std::string checked_list(const std::vector<std::string>& expressions) {
  for (const std::string& text : expressions) {
    if (!is_whole(text,
                  [](notation::Cursor& cursor) { notation::ExprParser(cursor).expression(); })) {
      fail("{} is not an expression in the notation", in_quotes(text));
    }
  }
  return comma_separated(expressions);
}

std::string declared(const std::string& name, Type type, const ModelBuilder::Shape& shape) {
  return fmt::format("{}: {}{}", checked_name(name), type_name(type),
                     shape.empty() ? "" : "[" + checked_list(shape) + "]");
}

}  // namespace

ModelBuilder::ModelBuilder(const std::string& name, const std::string& kernels)
    : name_(checked_name(name)) {
  for (const Program& kernel : read_module(kernels, "<kernels>").kernels) {
    results_[kernel.name] = result_parameters(kernel).size();
    kernels_ += to_text(kernel) + '\n';
  }
}

std::string ModelBuilder::weight(const std::string& name, Type type, const Shape& shape) {
  shared_.push_back("const " + declared(name, type, shape));
  return name;
}

std::string ModelBuilder::state(const std::string& name, Type type, const Shape& shape) {
  shared_.push_back("inout " + declared(name, type, shape));
  return name;
}

void ModelBuilder::entry(const std::string& name) { entries_.push_back({checked_name(name)}); }

std::string ModelBuilder::input(const std::string& name, Type type, const Shape& shape) {
  last_entry().inputs.push_back(declared(name, type, shape));
  return name;
}

std::vector<std::string> ModelBuilder::call(const std::string& kernel,
                                            const std::vector<std::string>& arguments) {
  if (!results_.contains(kernel))
    fail("the model {} was given no kernel {}", name_, in_quotes(kernel));
  std::vector<std::string> results(results_.at(kernel));
  std::ranges::generate(results, [&] { return new_tensor(kernel); });
  last_entry().lines.push_back(fmt::format("{}{}{}({})", comma_separated(results),
                                           results.empty() ? "" : " = ", kernel,
                                           checked_list(arguments)));
  return results;
}

std::string ModelBuilder::reshape(const std::string& tensor, Type type, const Shape& shape) {
  std::string name = new_tensor("reshaped");
  last_entry().lines.push_back(
      fmt::format("{} = reshape({})", declared(name, type, shape), checked_name(tensor)));
  return name;
}

void ModelBuilder::output(const std::string& name, const std::string& tensor, Type type,
                          const Shape& shape) {
  const std::string result = declared(name, type, shape);
  last_entry().lines.push_back(fmt::format("{} = reshape({})", result, checked_name(tensor)));
  last_entry().outputs.push_back(result);
}

Model ModelBuilder::finish() const {
  if (entries_.empty()) fail("the model {} has no entry", name_);
  std::string text = fmt::format("{}model {}({}):\n", kernels_, name_, comma_separated(shared_));
  for (const Entry& entry : entries_) {
    text += fmt::format("    entry {}({}) -> ({}):\n        pass\n", entry.name,
                        comma_separated(entry.inputs), comma_separated(entry.outputs));
    for (const std::string& line : entry.lines) {
      text += fmt::format("        {}\n", line);
    }
  }
  return Model::from_text(text);
}

ModelBuilder::Entry& ModelBuilder::last_entry() {
  if (entries_.empty()) fail("start an entry of the model {} first", name_);
  return entries_.back();
}

/// No name of the user's is likely to end so.
std::string ModelBuilder::new_tensor(const std::string& stem) {
  return fmt::format("{}._{}", stem, ++tensors_);
}

}  // namespace dojo
