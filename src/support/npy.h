// NumPy's .npy files. NumPy has no bf16, so it is stored as `<V2` (two raw bytes), which is also
// how NumPy saves an array of ml_dtypes.bfloat16.
#pragma once

#include <filesystem>

#include "support/array.h"
#include "support/files.h"

namespace dojo {

/// Reads versions 1 to 3, in either byte order and in C or Fortran order.
Array read_npy(const std::filesystem::path& path);

void stage_npy(StagedFiles& files, const std::filesystem::path& path, const Array& array);

}  // namespace dojo
