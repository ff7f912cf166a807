// What is left of a program without its names.
#pragma once

#include <string>
#include <vector>

#include "core/ir/program.h"

namespace dojo {

/// A hash that is the same for programs that differ only in their names. The store keeps these,
/// so a change to the recipe needs a migration there.
std::string fingerprint(const Program& program);

/// A place where a program brings in a name.
struct Naming {
  std::string name;
  /// For an index of an array statement or a reduction, the statement that it is in.
  std::string statement;
};

struct Outline {
  std::string fingerprint;
  /// Of sizes, arrays, loops, statements and indices. Programs with one fingerprint have them in
  /// the same order.
  std::vector<Naming> namings;
};

Outline outline_of(const Program& program);

}  // namespace dojo
