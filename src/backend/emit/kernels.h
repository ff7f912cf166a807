// Several kernels in one C file, where they share types and helpers.
#pragma once

#include <string>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// One of a file's kernels. Its packed calls and its error string are as emit_c() describes, but
/// are static unless DOJO_PACKED_CALL is defined.
struct InnerKernel {
  std::string name;
  /// The function of print_plan(), and how many parts of the workspace it lays out.
  std::string plan;
  std::size_t regions = 0;
  /// It tests subscripts that are read from data.
  std::vector<std::string> causes_of_failure;
  std::vector<ErrorCodes::Code> codes;
  /// Its codes and its plan, and then the rest.
  std::string planning;
  std::string work;

  std::string text() const { return planning + work; }
};

/// Goes once before the inner kernels.
std::string print_kernel_linkage();

/// `file` is the unit whose prelude and helpers the kernel uses.
InnerKernel print_inner_kernel(const code::Function& function, const std::string& name, Unit& file);

}  // namespace dojo::emit
