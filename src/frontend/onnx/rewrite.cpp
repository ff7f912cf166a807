// The numbers are those of the fields in onnx.proto.
#include "frontend/onnx/rewrite.h"

#include <set>

#include "frontend/onnx/fields.h"
#include "frontend/onnx/weights.h"
#include "support/error.h"
#include "support/files.h"

namespace dojo::onnx {
namespace {

using proto::add_field;

/// Readers may map tensors that start on a page.
constexpr std::size_t kDataAlignment = 4096;

class ModelRewriter {
 public:
  ModelRewriter(File& file, const std::map<const proto::Tensor*, Array>& changes,
                std::string data_name)
      : file_(file), changes_(changes), data_name_(std::move(data_name)) {}

  std::string model() {
    std::string message;
    proto::for_each_field(file_.bytes(), [&](const proto::Field& field) {
      if (field.tag != 7) {
        message += field.whole;
      } else if (std::exchange(has_graph_, true)) {
        fail("its graph is in several parts");
      } else {
        add_field(message, 7, graph(field.bytes));
      }
    });
    return message;
  }

  const std::optional<std::string>& data() const { return data_; }

 private:
  std::string graph(std::string_view original) {
    std::string message;
    auto next = file_.model().graph.initializers.begin();
    proto::for_each_field(original, [&](const proto::Field& field) {
      const proto::Tensor* tensor = field.tag == 5 ? &*next++ : nullptr;
      if (tensor != nullptr && (tensor->is_external || changes_.contains(tensor))) {
        add_field(message, 5, initializer(field.bytes, *tensor));
      } else {
        message += field.whole;
      }
    });
    return message;
  }

  std::string initializer(std::string_view original, const proto::Tensor& tensor) {
    const std::set<std::uint32_t> elements_and_places{4, 5, 7, 9, 10, 11, 13};
    std::string message;
    proto::for_each_field(original, [&](const proto::Field& field) {
      if (!elements_and_places.contains(field.tag)) message += field.whole;
    });
    const Array elements =
        changes_.contains(&tensor) ? changes_.at(&tensor) : file_.elements(tensor);
    if (tensor.is_external) {
      store_outside(elements.view(), message);
    } else {
      add_field(message, 9, elements.view());
    }
    return message;
  }

  void store_outside(std::string_view elements, std::string& message) {
    std::string& data = data_ ? *data_ : data_.emplace();
    data.resize((data.size() + kDataAlignment - 1) / kDataAlignment * kDataAlignment);
    const std::map<std::string, std::string> place{{"location", data_name_},
                                                   {"offset", std::to_string(data.size())},
                                                   {"length", std::to_string(elements.size())}};
    for (const auto& [key, value] : place) {
      std::string entry;
      add_field(entry, 1, key);
      add_field(entry, 2, value);
      add_field(message, 13, entry);
    }
    data += elements;
  }

  File& file_;
  const std::map<const proto::Tensor*, Array>& changes_;
  std::string data_name_;
  std::optional<std::string> data_;
  bool has_graph_ = false;
};

}  // namespace

std::filesystem::path data_path_of(const std::filesystem::path& path) {
  return path.string() + ".data";
}

std::vector<std::filesystem::path> write_changed(
    File& file, const std::map<const proto::Tensor*, Array>& changes,
    const std::filesystem::path& path) {
  if (has_nested_external_data(file.model()))
    fail("a node or an inner graph has external data, which cannot be carried over");
  ModelRewriter rewriter(file, changes, data_path_of(path).filename());
  std::vector<std::filesystem::path> paths{path};
  StagedFiles files;
  files.add(path, {rewriter.model()});
  if (rewriter.data()) files.add(paths.emplace_back(data_path_of(path)), {*rewriter.data()});
  files.commit();
  return paths;
}

}  // namespace dojo::onnx
