#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/emit/errors.h"
#include "backend/emit/helpers.h"
#include "backend/emit/names.h"
#include "backend/emit/scope.h"
#include "backend/lower/code.h"
#include "core/target/target.h"

namespace dojo::emit {

/// The alignment of the workspace's parts and of arrays on the stack: DOJO_LINE in the C.
constexpr int kLineBytes = 64;

/// The library being printed: what its parts share.
struct Unit {
  /// Declares the parameters and sizes, which so get first pick of the identifiers.
  /// The library's name with each of `more_suffixes` is kept from them.
  Unit(const code::Function& function, Helpers& helpers, const Target& target, std::string name,
       const std::vector<std::string>& more_suffixes = {});
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  const code::Function& function;
  const Target& target;
  std::string name;
  Identifiers identifiers;
  ErrorCodes errors;
  /// Shared by all the kernels of a file.
  Helpers& helpers;
  Scope scope;
  /// Parameters, results and open sizes, as the function that does the work takes them.
  std::vector<Binding> parameters;
  /// The pointer to each part of the workspace, once the body has allocated it.
  std::vector<std::optional<Binding>> regions;
  bool uses_threads = false;
  /// It has so many functions such as `sin` that inlining them would swamp the C compiler.
  bool calls_functions = false;
  /// It is one kernel of a GPU.
  bool is_device = false;
};

bool is_transcendental(Op op);

/// The arguments of a call, in order: the parameters and results, then the other open sizes.
std::vector<Parameter> arguments_of(const Program& program);

}  // namespace dojo::emit
