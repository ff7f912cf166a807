#include "frontend/notation/callees.h"

#include <algorithm>
#include <mutex>

#include "frontend/notation/parse.h"
#include "frontend/notation/signature.h"

namespace dojo::notation {
namespace {

constexpr std::string_view kLibraryText =
#include "library.dojo.inc"
    ;

/// The library, read with its names for types replaced.
class LibraryInstance {
 public:
  LibraryInstance(Type common, Type key) {
    const bool is_single = part_type(common) == Type::F32;
    const std::map<std::string_view, Token> meanings{
        {"T", {TokenKind::Word, type_name(common)}},
        {"R", {TokenKind::Word, type_name(part_type(common))}},
        {"Complex", {TokenKind::Word, type_name(complex_type(common))}},
        {"Key", {TokenKind::Word, type_name(key)}},
        {"is_complex", {TokenKind::Word, is_complex(common) ? "True" : "False"}},
        {"epsilon",
         {TokenKind::Number, is_single ? "1.1920928955078125e-7" : "2.220446049250313e-16"}}};
    std::vector<Token> tokens = tokenize(kLibraryText);
    for (Token& token : tokens) {
      const auto meaning = meanings.find(token.text);
      if (meaning != meanings.end())
        token = {meaning->second.kind, meaning->second.text, token.location};
    }
    syntax_ = parse(std::move(tokens));
    for (const KernelSyntax& kernel : syntax_.kernels) {
      callees_.emplace(kernel.name, Callee{&kernel, signature_of(kernel), 0, &callees_});
    }
  }
  LibraryInstance(const LibraryInstance&) = delete;
  LibraryInstance& operator=(const LibraryInstance&) = delete;

  const Callees& callees() const { return callees_; }

 private:
  FileSyntax syntax_;
  Callees callees_;
};

const Callees& library_for(Type common, Type key) {
  static std::mutex mutex;
  static std::map<std::pair<Type, Type>, LibraryInstance> instances;
  const std::scoped_lock lock(mutex);
  return instances.try_emplace({common, key}, common, key).first->second.callees();
}

bool is_public(const std::string& name) { return name.find('.') == std::string::npos; }

/// The types of the arrays that a call passes.
std::vector<Type> array_types(const Context& context, const Node& call) {
  std::vector<Type> types;
  for (const NodePtr& operand : call.operands) {
    const Symbol* symbol = context.scope.find(operand->name);
    const View* view = symbol != nullptr ? symbol->as<View>() : nullptr;
    if (view != nullptr && operand->operands.size() < view->shape.size())
      types.push_back(view->type);
  }
  return types;
}

/// As in NumPy, integers compute as f64.
Type common_float_type(const std::vector<Type>& types) {
  const auto is_single = [](Type type) { return complex_type(type) == Type::C64; };
  const Type part = std::ranges::all_of(types, is_single) ? Type::F32 : Type::F64;
  return std::ranges::any_of(types, is_complex) ? complex_type(part) : part;
}

}  // namespace

const Callee* find_own_callee(const Context& context, const std::string& name) {
  const auto found = context.callees.find(name);
  const bool is_earlier =
      found != context.callees.end() && found->second.position < context.visible;
  return is_earlier ? &found->second : nullptr;
}

bool names_kernel(const Context& context, const std::string& name) {
  if (context.library != nullptr) return context.library->contains(name);
  return find_own_callee(context, name) != nullptr || std::ranges::count(library_names(), name) > 0;
}

const Callee& callee_of(const Context& context, const Node& call) {
  if (const Callee* own = find_own_callee(context, call.name)) return *own;
  if (!is_public(call.name)) return context.library->at(call.name);
  const std::vector<Type> types = array_types(context, call);
  const Type key = types.empty() ? Type::F64 : types.front();
  return library_for(common_float_type(types), key).at(call.name);
}

bool is_batched(const Callee& callee) {
  return callee.library != nullptr && is_public(callee.program.name);
}

const std::vector<std::string>& library_names() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    for (const auto& [name, callee] : library_for(Type::F64, Type::F64)) {
      if (is_public(name)) names.push_back(name);
    }
    return names;
  }();
  return kNames;
}

}  // namespace dojo::notation
