#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/emit/emit.h"
#include "backend/emit/weights_file.h"
#include "backend/lower/steps.h"

namespace dojo {

struct LoweredEntry {
  /// What its exports start with. It is the library's name if there is no other entry.
  std::string name;
  /// For each of the library's targets.
  std::vector<code::HostFunction> variants;
};

struct LoweredModel {
  std::vector<LoweredEntry> entries;
  /// All that the C knows of the weights, unless they go into it.
  WeightsLayout layout;
  std::optional<Array> embedded;
  /// Without one, the weights are embedded and the exports are named as a kernel's are.
  bool has_handle = true;
};

/// Prints a model as a standalone C library whose handle's functions start with `name`.
///
/// Compiled with -DDOJO_PACKED_CALL, each entry exports the packed calls of emit_c(), whose
/// `arguments` end with the bytes of the weights file; those of each kernel, under
/// inner_kernel_name(); and those of `ENTRY_part`, which runs only the steps from one to another,
/// whose numbers follow the sizes. Of several targets, the kernels' names start with
/// variant_name().
CSource emit_model_c(const LoweredModel& model, const std::vector<Target>& targets,
                     const std::string& name);

std::string inner_kernel_name(const std::string& entry, std::size_t kernel);

}  // namespace dojo
