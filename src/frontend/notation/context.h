#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontend/notation/budget.h"
#include "frontend/notation/scope.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// A kernel that later ones may call.
struct Callee {
  const KernelSyntax* syntax = nullptr;
  Program program;
};

using Callees = std::map<std::string, Callee>;

/// All that is known while one kernel's syntax becomes a Program.
struct Context {
  const Callees& callees;
  Budget& budget;
  /// The kernel whose text is being read: inside a call, the callee.
  const KernelSyntax* kernel = nullptr;
  Program program;
  Scope scope;
  NamePool labels;
  /// The enclosing loops, outermost first.
  std::vector<Range> loops;
  /// The number of enclosing blocks and calls.
  std::size_t depth = 0;
  bool is_inlining = false;
};

/// Null unless an earlier kernel than the one being read has the name.
inline const Callee* find_callee(const Context& context, const std::string& name) {
  const auto found = context.callees.find(name);
  // All kernels lie in one array, in the order of the file.
  const bool is_earlier = found != context.callees.end() && found->second.syntax < context.kernel;
  return is_earlier ? &found->second : nullptr;
}

/// Gives `location` to an Error without one, such as an overflow in arithmetic on indices.
template <class Action>
void at_location(Location location, const Action& action) {
  try {
    action();
  } catch (const SourceError&) {
    throw;
  } catch (const Error& error) {
    throw SourceError(error.what(), location);
  }
}

}  // namespace dojo::notation
