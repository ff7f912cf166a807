#pragma once

#include <string>
#include <vector>

#include "backend/lower/code.h"
#include "core/target/target.h"

namespace dojo {

/// NAME.h and NAME.c.
struct CSource {
  std::string header;
  std::string source;
  /// How many of its kernels can be compiled apart from the rest, as c/parts.c says.
  std::size_t separable_kernels = 0;
};

/// Prints a function as a standalone C library whose exports start with `name`. Fails if C cannot
/// take that name.
///
/// Compiled with -DDOJO_PACKED_CALL, the source also exports one signature for every kernel:
///
///     int    NAME_packed(void *const *arguments, const int64_t *sizes, void *workspace);
///     size_t NAME_packed_workspace_bytes(const int64_t *sizes);
///
/// `arguments` points at each parameter and result that is not a size, scalars too, in order;
/// `sizes` follows Program::all_sizes(); a null workspace is allocated and freed by the call.
/// For a GPU these take the host's memory and copy it; gpu/runtime.cpp has three more exports.
CSource emit_c(const code::Function& function, const Target& target, const std::string& name);

/// The same with a function for each of some x86 or Arm targets, the widest first. The library runs
/// the first that its processor can. Of several, each has packed calls under variant_name().
CSource emit_c(const std::vector<code::Function>& functions, const std::vector<Target>& targets,
               const std::string& name);
std::string variant_name(const std::string& library, const Target& target);

struct NamedFunction {
  std::string name;
  code::Function function;
};

/// Several kernels for Dojo's own use, in files called `name`. Each exports only its packed calls
/// and its error string.
CSource emit_kernels_c(const std::vector<NamedFunction>& kernels, const Target& target,
                       const std::string& name);

}  // namespace dojo
