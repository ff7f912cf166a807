// An ONNX file with the data that it refers to.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "frontend/onnx/proto.h"
#include "support/array.h"

namespace dojo::onnx {

/// Fails, with its name, on a type that Dojo lacks.
Type type_numbered(std::int64_t data_type);
std::int64_t number_of_type(Type type);

class File {
 public:
  /// External data may lie only under `folder`, and nowhere if that is empty.
  File(Array bytes, std::filesystem::path folder);

  const proto::ModelProto& model() const { return model_; }
  std::string_view bytes() const { return bytes_.view(); }
  /// The elements of one of the model's tensors. They are read only, and need not be aligned, since
  /// they stay where they lie in the file.
  Array elements(const proto::Tensor& tensor);
  /// The file that a tensor's external data names. Fails unless it lies under the folder.
  std::filesystem::path locate(const std::string& location) const;

 private:
  Array decode(const proto::Tensor& tensor);
  Array read_external(const proto::Tensor& tensor, Type type, std::uint64_t bytes);

  Array bytes_;
  std::filesystem::path folder_;
  proto::ModelProto model_;
  std::map<const proto::Tensor*, Array> decoded_;
  std::map<std::filesystem::path, Array> external_;
};

}  // namespace dojo::onnx
