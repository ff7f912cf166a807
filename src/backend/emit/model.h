#pragma once

#include "backend/emit/emit.h"
#include "backend/emit/weights.h"
#include "core/ir/model.h"

namespace dojo {

/// A model whose kernels have been lowered, and whose constants have been packed.
struct LoweredModel {
  /// The model's interface, with no body and no workspace.
  code::Function interface;
  std::vector<code::Function> kernels;
  std::vector<Step> steps;
  std::vector<Index> slots;
  Weights weights;
  /// The weights go into the C.
  bool embeds = false;
};

/// Prints a model as a standalone C library whose exports start with `name`.
///
/// Compiled with -DDOJO_PACKED_CALL, it exports the packed calls of emit_c(), whose `arguments` end
/// with the bytes of the weights file; those of each kernel, under inner_kernel_name(); and those
/// of `NAME_part`, which runs only the steps from one to another, whose numbers follow the sizes.
///
/// There is a model for each target, and they share their weights. Of several targets, the kernels'
/// names start with variant_name().
CSource emit_model_c(const std::vector<LoweredModel>& models, const std::vector<Target>& targets,
                     const std::string& name);

std::string inner_kernel_name(const std::string& library, std::size_t kernel);

}  // namespace dojo
