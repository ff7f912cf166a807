// The work of a kernel that needs only its constant parameters, and so is done at build time.
#pragma once

#include "core/ir/program.h"

namespace dojo {

/// The statements at the start of a program that fill temporaries from constants alone.
struct ConstantWork {
  std::size_t statements = 0;
  /// Those temporaries, and the constant parameters.
  Names arrays;
};

ConstantWork constant_work_of(const Program& program);
/// The statements that follow it.
Block run_time_statements(const Program& program);

/// The indices and sizes that a statement takes from around it.
Names free_variables_of(const Stmt& stmt);

/// A program cut in two after its constant work.
struct Stages {
  /// Takes the constant parameters, and gives `prepared`. It has no sizes and no marks, and leaves
  /// the padding of its results unwritten.
  Program prepare;
  /// Takes all of the program's parameters, and then `prepared`.
  Program run;
  /// Empty if nothing is done at build time.
  std::vector<Buffer> prepared;
};

Stages stages_of(const Program& program);

}  // namespace dojo
