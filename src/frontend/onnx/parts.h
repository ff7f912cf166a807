// The files of a model, and where its weights lie in them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/onnx/file.h"

namespace dojo::onnx {

/// Contents, by the paths that the model gives.
using DataFiles = std::map<std::string, std::string>;

DataFiles read_external_data(const File& file);

/// A hash of every external file that the model names and that can be found.
std::string hash_of_external_data(const File& file);

/// Views of the initializers' bytes.
struct Parts {
  std::vector<std::string_view> in_model;
  std::map<std::string, std::vector<std::string_view>> in_data;
};

Parts parts_of(std::string_view model, const DataFiles& data);

}  // namespace dojo::onnx
