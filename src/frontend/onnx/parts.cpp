#include "frontend/onnx/parts.h"

#include <cstdlib>

#include "frontend/onnx/weights.h"
#include "support/error.h"
#include "support/files.h"

namespace dojo::onnx {
namespace {

std::string external_entry(const proto::Tensor& tensor, const std::string& key) {
  return tensor.external_data.contains(key) ? tensor.external_data.at(key) : "";
}

std::string plain_location(const proto::Tensor& tensor) {
  return std::filesystem::path(external_entry(tensor, "location")).lexically_normal();
}

}  // namespace

DataFiles read_external_data(const File& file) {
  if (has_nested_external_data(file.model()))
    fail("a node or an inner graph has external data, which cannot be carried over");
  DataFiles files;
  for (const proto::Tensor& tensor : file.model().graph.initializers) {
    const std::string location = plain_location(tensor);
    if (!tensor.is_external || files.contains(location)) continue;
    files[location] = read_file(file.locate(location), SIZE_MAX);
  }
  return files;
}

Parts parts_of(std::string_view model, const DataFiles& data) {
  Parts parts;
  for (const proto::Tensor& tensor : proto::parse_model(model).graph.initializers) {
    if (!tensor.is_external) {
      if (tensor.raw_data) parts.in_model.push_back(*tensor.raw_data);
      continue;
    }
    const std::string_view whole = data.at(plain_location(tensor));
    const auto number = [&](const char* key) {
      return std::strtoull(external_entry(tensor, key).c_str(), nullptr, 10);
    };
    parts.in_data[plain_location(tensor)].push_back(
        whole.substr(std::min<std::size_t>(number("offset"), whole.size()), number("length")));
  }
  return parts;
}

}  // namespace dojo::onnx
