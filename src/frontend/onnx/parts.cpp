#include "frontend/onnx/parts.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "frontend/onnx/weights.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapping.h"

namespace dojo::onnx {
namespace {

std::string external_entry(const proto::Tensor& tensor, const std::string& key) {
  return tensor.external_data.contains(key) ? tensor.external_data.at(key) : "";
}

std::string plain_location(const proto::Tensor& tensor) {
  return std::filesystem::path(external_entry(tensor, "location")).lexically_normal();
}

void add_locations(const proto::Graph& graph, std::set<std::string>& locations) {
  const auto add = [&](const proto::Tensor& tensor) {
    if (tensor.is_external) locations.insert(external_entry(tensor, "location"));
  };
  std::ranges::for_each(graph.initializers, add);
  for (const proto::Node& node : graph.nodes) {
    for (const proto::Attribute& attribute : node.attributes) {
      if (attribute.tensor) add(*attribute.tensor);
      if (attribute.graph) add_locations(*attribute.graph, locations);
    }
  }
}

}  // namespace

std::string hash_of_external_data(const File& file) {
  std::set<std::string> locations;
  add_locations(file.model().graph, locations);
  for (const proto::Function& function : file.model().functions) {
    add_locations(function.body, locations);
    add_locations({.nodes = {{.attributes = function.defaults}}}, locations);
  }
  std::string hashes;
  for (const std::string& location : locations) {
    try {
      hashes += piecewise_hash(map_file(file.locate(location)));
    } catch (const Error&) {
      // If the model reads it, the importer says what is wrong and with which tensor.
      hashes += "missing";
    }
  }
  return hashes;
}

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
