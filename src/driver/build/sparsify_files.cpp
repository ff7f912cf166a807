#include "driver/build/sparsify_files.h"

#include <algorithm>
#include <set>

#include "frontend/onnx/rewrite.h"
#include "frontend/onnx/weights.h"
#include "support/files.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> data_files_of(const onnx::File& model, const fs::path& path) {
  std::set<fs::path> files;
  for (const onnx::proto::Tensor& tensor : model.model().graph.initializers) {
    if (tensor.external_data.contains("location"))
      files.insert(path.parent_path() / tensor.external_data.at("location"));
  }
  return files;
}

bool is_among(const fs::path& path, const std::set<fs::path>& files) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    std::error_code absent;
    return fs::equivalent(path, file, absent);
  });
}

/// Whether `after` is `before` with at least one element zeroed, and no other change.
bool has_only_lost_elements(const Array& before, const Array& after) {
  if (before.type() != after.type() || before.shape() != after.shape()) return false;
  bool has_lost = false;
  for (std::int64_t position = 0; position < before.count(); ++position) {
    if (after.real(position) == before.real(position)) continue;
    if (after.real(position) != 0) return false;
    has_lost = true;
  }
  return has_lost;
}

/// Dojo 0.1 left no mark. Its file is known by being, byte for byte, what the writer makes of this
/// model with some weights zeroed.
bool is_unmarked_pruning(onnx::File& model, const fs::path& path) {
  const Source earlier = read_source(path);
  onnx::File pruned(earlier.bytes(), earlier.path.parent_path());
  const auto& initializers = pruned.model().graph.initializers;
  std::map<const onnx::proto::Tensor*, Array> changes;
  for (const onnx::WeightMatrix& matrix : onnx::weight_matrices(model.model())) {
    const auto found =
        std::ranges::find(initializers, matrix.tensor->name, &onnx::proto::Tensor::name);
    if (found == initializers.end()) return false;
    const Array elements = pruned.elements(*found);
    if (has_only_lost_elements(model.elements(*matrix.tensor), elements))
      changes[matrix.tensor] = elements;
  }
  if (changes.empty()) return false;
  const TemporaryDirectory folder;
  for (const fs::path& file :
       onnx::write_changed(model, changes, folder.path() / path.filename())) {
    std::string again = read_file(file, SIZE_MAX);
    if (again.starts_with(kPrunedByDojo)) again.erase(0, kPrunedByDojo.size());
    if (again != read_file(path.parent_path() / file.filename(), SIZE_MAX)) return false;
  }
  return true;
}

bool holds_a_pruning(onnx::File& model, const fs::path& path) {
  try {
    return is_replaceable(path, FileKind::PrunedModel) || is_unmarked_pruning(model, path);
  } catch (const Error&) {
    return false;
  }
}

/// Raw weights can bear no mark, so they are Dojo's if its model beside them refers to them.
bool refers_to_own_data(const fs::path& path) {
  try {
    const onnx::File earlier(read_source(path).bytes(), {});
    return is_among(onnx::data_path_of(path), data_files_of(earlier, path));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void require_room_for_pruned(const Source& source, onnx::File& model, const fs::path& destination,
                             const Force& force) {
  const fs::path data = onnx::data_path_of(destination);
  std::set<fs::path> originals = data_files_of(model, source.path);
  const bool writes_data = !originals.empty();
  originals.insert(source.path);
  for (const fs::path& written : {destination, data}) {
    if (is_among(written, originals))
      fail("writing {} would lose the original weights; give another -o", written.string());
  }
  if (force.is_given) return;
  if (!holds_a_pruning(model, destination)) refuse_to_replace(destination, force);
  if (writes_data && !has_nothing_to_lose(data) && !refers_to_own_data(destination))
    refuse_to_replace(data, force);
}

}  // namespace dojo
