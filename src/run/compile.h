// From C to machine code, with the system's compiler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emit/emit.h"
#include "run/library.h"
#include "target/target.h"

namespace dojo {

struct Compiler {
  /// The program's absolute path, and any arguments that came with it.
  std::vector<std::string> command;
  /// Changes when the compiler does. Finding it runs no process.
  std::string identity;
};

/// $CC, split at spaces, or else the first of cc, gcc and clang. Fails if there is none.
Compiler find_compiler();

/// What the compiler is wherever it is installed, as in `gcc 12.2.0 -march=native`. This runs it,
/// and gives nothing if that fails.
std::optional<std::string> ask_name_and_version(const Compiler& compiler);

struct Binary {
  /// The content of libNAME.so.
  std::string bytes;
  /// The target has threads but the compiler has no OpenMP, so the code runs on one.
  bool lacks_openmp = false;
};

/// Compiles NAME.c, with NAME.h beside it. `extra_flags` come last, so they win.
Binary compile_c(const Compiler& compiler, const CSource& source, const std::string& name,
                 const Target& target, const std::vector<std::string>& extra_flags = {});

/// For code that runs on this machine while a library is built, whatever that is built for.
Target build_time_target();

/// Lowers, emits, compiles and loads an opened program, with no check and no cache.
Library compile_program(const Program& program, const Target& target,
                        const std::vector<std::string>& extra_flags = {});

}  // namespace dojo
