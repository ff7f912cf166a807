#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "frontend/onnx/file.h"

namespace dojo::onnx {

/// Where write_changed() puts the external data of the model at `path`.
std::filesystem::path data_path_of(const std::filesystem::path& path);

/// Writes the model with other elements in some of its initializers, and all else as it was.
/// Returns the files, which appear together.
std::vector<std::filesystem::path> write_changed(
    File& file, const std::map<const proto::Tensor*, Array>& changes,
    const std::filesystem::path& path);

}  // namespace dojo::onnx
