// Finding the compiler for a target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/target/target.h"
#include "support/error.h"

namespace dojo {

struct Compiler {
  /// The program's absolute path, and any arguments that came with it.
  std::vector<std::string> command;
  /// Changes when the compiler does. Finding it runs no process.
  std::string identity;
  bool is_nvcc = false;
};

/// A cross compiler or a GPU's toolkit is not installed. Source can be written without it.
class MissingCompiler : public Error {
 public:
  using Error::Error;
};

/// $CC, split at spaces, or else the first of cc, gcc and clang. Fails if there is none.
Compiler find_compiler();
/// The target's own, or else the usual one for its instructions.
Compiler find_compiler(const Target& target);

/// Says which packages compile for a target that needs more than this machine's C compiler.
std::optional<std::string> how_to_install_compiler(const Target& target);

/// What the compiler is wherever it is installed, as in `gcc 12.2.0 -march=native`. This runs it,
/// and gives nothing if that fails.
std::optional<std::string> ask_name_and_version(const Compiler& compiler);

}  // namespace dojo
