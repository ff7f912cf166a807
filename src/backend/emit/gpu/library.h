// Whole libraries for a GPU. emit.h and model.h describe them.
#pragma once

#include "backend/emit/gpu/device.h"
#include "backend/emit/model.h"

namespace dojo::emit {

CSource emit_for_gpu(const code::Function& function, const Target& target, const std::string& name);
CSource emit_kernels_for_gpu(const std::vector<NamedFunction>& kernels, const Target& target,
                             const std::string& name);
CSource emit_model_for_gpu(const LoweredModel& model, const Target& target,
                           const std::string& name);

/// One of a file's several kernels: its codes, its work and its packed calls.
std::string print_inner_gpu_kernel(const NamedFunction& kernel, Helpers& helpers,
                                   DeviceCode& device, const Target& target);

/// The public calls that run the unit's work.
struct GpuCalls {
  std::string definitions;
  std::string declarations;
};
/// Where a call finds the weights: through a handle of this type, which it takes first, or else at
/// this address in the host's memory.
struct GpuWeights {
  std::string handle_type;
  std::string address = "NULL";
};

/// They are called `NAME`, or `NAME_run` if they take a handle.
GpuCalls print_gpu_calls(Unit& unit, const GpuWeights& weights = {});

/// Puts the fixed parts, the helpers and the device's code before the host's functions.
std::string gpu_source(const Unit& unit, const DeviceCode& device, const std::string& functions,
                       const std::string& first_lines = "");

}  // namespace dojo::emit
