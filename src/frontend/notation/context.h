#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontend/notation/budget.h"
#include "frontend/notation/scope.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

struct Callee;
using Callees = std::map<std::string, Callee>;

/// A kernel that later ones may call.
struct Callee {
  const KernelSyntax* syntax = nullptr;
  /// Of the library's kernels and of rules, the signature alone.
  Program program;
  /// Its place in the file.
  std::size_t position = 0;
  /// Of one of the library's: all of them, for the same types.
  const Callees* library = nullptr;
};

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
  /// How many of the file's kernels, from the first on, the text may call.
  std::size_t visible = 0;
  /// Null unless the text is the library's.
  const Callees* library = nullptr;
  bool calls_library = false;
  /// Sizes that the text sees as numbers. The Program keeps them, and requires those values.
  Sizes fixed;
  /// Never inside a call that has a rule, or inside a rule.
  bool keeps_rules = false;
  /// The flag that a `break` clears.
  std::optional<View> going;
};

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
