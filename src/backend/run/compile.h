// From C to machine code, with the system's compiler.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "backend/emit/emit.h"
#include "backend/run/compiler.h"
#include "backend/run/library.h"
#include "core/target/target.h"

namespace dojo {

struct Binary {
  /// The content of libNAME.so.
  std::string bytes;
  /// The target has threads but the compiler has no OpenMP, so the code runs on one.
  bool lacks_openmp = false;

  /// As `name_of` gives it, or else `another architecture`.
  std::string_view architecture() const;
};

/// What any library of the target's is compiled with.
std::vector<std::string> flags_for(const Target& target);

/// `.c` or `.cu`.
std::string source_extension(const Target& target);

/// Throws a MissingCompiler if a cross compiler or toolkit lacks its linker or its libraries.
void require_whole_toolchain(const Compiler& compiler, const Target& target);

/// Compiles the source, with NAME.h beside it. `extra_flags` come last, so they win.
Binary compile_c(const Compiler& compiler, const CSource& source, const std::string& name,
                 const Target& target, const std::vector<std::string>& extra_flags = {});

/// Writes the program of backend/run/harness.h, for the machine that runs the target's libraries.
void compile_harness(const Target& target, const std::filesystem::path& program);

/// For code that runs on this machine while a library is built, whatever that is built for.
Target build_time_target();

/// Lowers, emits, compiles and loads an opened program at its executor, with no check and no cache.
Library compile_program(const Program& program, const Target& target,
                        const std::vector<std::string>& extra_flags = {});

}  // namespace dojo
