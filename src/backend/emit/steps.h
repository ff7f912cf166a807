// A model's steps as C, for a CPU and a GPU alike. c/step_spellings.c and its twin under gpu/ have
// the few macros that differ.
#pragma once

#include <string>
#include <vector>

#include "backend/emit/unit.h"
#include "backend/lower/steps.h"

namespace dojo::emit {

/// A kernel that has been printed, with `int NAME_measure(const int64_t *sizes, int64_t *bytes)`,
/// whose `bytes[0]` is its workspace.
struct CalledKernel {
  std::string name;
  /// Its call, up to its arrays, sizes and workspace.
  std::string start_of_call;
  std::vector<std::string> causes_of_failure;
};

/// `unit` is that of the host's interface. This defines
///
///     static int NAME_layout(const int64_t *sizes, i64 *offsets);
///     static int NAME_step(dojo_call *call, int step, const dojo_memory *arrays,
///                          const dojo_memory *slots, const int64_t *sizes);
///
/// The first checks the sizes, and gives the start of each part of the workspace, that of the
/// kernels' own part, and the end. The second gives a code, or `-1 - step` to go back to a step.
std::string print_steps(const code::HostFunction& host, const std::vector<CalledKernel>& kernels,
                        Unit& unit);

/// What NAME is followed by in an entry's functions.
std::vector<std::string> entry_suffixes();

/// Adds the codes that have the same values in every library with a handle.
void add_model_errors(ErrorCodes& errors);

std::string result_shape_prototype(Unit& unit);
/// The rest of that function, once the sizes have been checked.
void print_result_shapes(Writer& out, Unit& unit);

}  // namespace dojo::emit
