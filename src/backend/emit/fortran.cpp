#include "backend/emit/fortran.h"

#include <algorithm>
#include <set>

#include "backend/emit/text.h"
#include "backend/emit/unit.h"

namespace dojo {
namespace {

constexpr std::size_t kLongestFortranName = 63;
constexpr std::string_view kLongestSuffix = "_run_with_workspace";

struct Dummy {
  std::string name;
  /// What precedes the name in its declaration, and what follows it.
  std::string type;
  std::string shape;
};
using Dummies = std::vector<Dummy>;

std::string fortran_type(Type type) {
  if (type == Type::F32) return "real(c_float)";
  if (type == Type::F64) return "real(c_double)";
  if (type == Type::Bool) return "logical(c_bool)";
  return fmt::format("integer(c_int{}_t)", 8 * byte_size(type));
}

/// Fortran does not tell `N` from `n`.
class FortranNames {
 public:
  explicit FortranNames(const std::string& library) : library_(lowered(library)) {}

  std::string fresh(const std::string& name) {
    constexpr std::size_t kRoomForSuffix = 8;
    std::string stem = lowered(emit::Identifiers().fresh(name));
    if (stem.starts_with("c_") || stem.starts_with(library_))
      stem.insert(0, stem[0] == 'a' ? "b_" : "a_");
    stem.resize(std::min(stem.size(), kLongestFortranName - kRoomForSuffix));
    std::string candidate = stem;
    for (int number = 2; !taken_.insert(candidate).second; ++number) {
      candidate = fmt::format("{}_{}", stem, number);
    }
    return candidate;
  }

 private:
  static std::string lowered(std::string text) {
    for (char& letter : text) {
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return text;
  }

  std::string library_;
  std::set<std::string> taken_;
};

Dummy dummy_for(const Parameter& parameter, FortranNames& names) {
  const char* passing = parameter.role == Role::Input ? "intent(in)" : "intent(inout)";
  if (parameter.passes_by_value()) passing = "value";
  return {names.fresh(parameter.buffer.name),
          fmt::format("{}, {}", fortran_type(parameter.buffer.type), passing),
          parameter.buffer.shape.empty() ? "" : "(*)"};
}

/// With no result it is a subroutine.
std::string procedure(const std::string& result, const std::string& name, const Dummies& dummies) {
  const char* kind = result.empty() ? "subroutine" : "function";
  std::vector<std::string> names;
  std::string declarations;
  for (const Dummy& dummy : dummies) {
    names.push_back(dummy.name);
    declarations += fmt::format("      {} :: {}{}\n", dummy.type, dummy.name, dummy.shape);
  }
  if (!result.empty()) declarations += fmt::format("      {} :: {}\n", result, name);
  return fmt::format(
      "    {0} {1}( &\n        {2}) &\n        bind(c, name=\"{1}\")\n      import\n{3}    end "
      "{0}\n",
      kind, name, emit::joined(names, ", &\n        "), declarations);
}

}  // namespace

std::string emit_fortran(const Program& interface, const std::string& name, bool is_model) {
  if (name.starts_with('_') || name.size() + kLongestSuffix.size() > kLongestFortranName) {
    emit::refuse_library_name(name, "a Fortran name starts with a letter and is not so long");
  }
  FortranNames names(name);
  Dummies arguments;
  Dummies sizes;
  for (const Parameter& parameter : emit::arguments_of(interface)) {
    arguments.push_back(dummy_for(parameter, names));
    if (parameter.role == Role::Size) sizes.push_back(arguments.back());
  }
  const std::string status = "integer(c_int)";
  std::string procedures;
  if (is_model) {
    const std::string model = names.fresh("model");
    arguments.insert(arguments.begin(), {model, "type(c_ptr), value"});
    procedures +=
        procedure(status, name + "_load",
                  {{names.fresh("weights_path"), "character(kind=c_char), intent(in)", "(*)"},
                   {model, "type(c_ptr), intent(out)"}});
    procedures += procedure("", name + "_free", {arguments.front()});
  }
  const std::string call = is_model ? name + "_run" : name;
  procedures += procedure(status, call, arguments);
  procedures += procedure("integer(c_size_t)", name + "_workspace_bytes", sizes);
  arguments.push_back({names.fresh("workspace"), "type(c_ptr), value"});
  procedures += procedure(status, call + "_with_workspace", arguments);
  procedures += procedure("type(c_ptr)", name + "_error_string",
                          {{names.fresh("code"), "integer(c_int), value"}});
  return fmt::format(
      "! Made by Dojo. {0}.h says how to call it.\n"
      "! An array of shape [N, M] there is x(M, N) here.\n"
      "module {0}_module\n  use, intrinsic :: iso_c_binding\n  implicit none\n  interface\n{1}"
      "  end interface\nend module\n",
      name, procedures);
}

}  // namespace dojo
