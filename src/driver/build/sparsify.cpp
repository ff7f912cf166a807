#include "driver/build/sparsify.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "core/sparse/prune.h"
#include "driver/build/sparsify_files.h"
#include "frontend/onnx/rewrite.h"
#include "frontend/onnx/weights.h"
#include "support/text.h"

namespace dojo {
namespace {

bool matches(const onnx::WeightMatrix& matrix, const std::string& glob) {
  const auto fits = [&](const std::string& name) {
    return name == glob || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  };
  return fits(matrix.tensor->name) || std::ranges::any_of(matrix.nodes, fits);
}

void require_matches(const std::vector<onnx::WeightMatrix>& matrices,
                     const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(matrices, [&](const auto& matrix) { return matches(matrix, glob); }))
      continue;
    fail("{} matches no weight or product; the first weight is {}", in_quotes(glob),
         in_quotes(matrices.front().tensor->name));
  }
}

std::string reason_to_stay_dense(const onnx::WeightMatrix& matrix, const PrunedWeight& weight,
                                 const PruningRequest& request) {
  const auto names_it = [&](const std::string& glob) { return matches(matrix, glob); };
  if (std::ranges::any_of(request.dense, names_it) ||
      (!request.only.empty() && std::ranges::none_of(request.only, names_it))) {
    return "not chosen";
  }
  if (matrix.is_shared) return "not used by products alone";
  if (weight.outputs < request.block.rows || weight.inputs < request.block.columns)
    return "smaller than a block";
  return "";
}

/// The writer keeps the fields in their order, so what it writes starts with the mark too.
onnx::File marked_model(const Source& source) {
  // A file that is no model is told by its first bytes.
  const Array bytes = source.bytes();
  onnx::proto::parse_model(bytes.view());
  std::string marked(bytes.view().starts_with(kPrunedByDojo) ? "" : kPrunedByDojo);
  return {bytes_array(std::move(marked.append(bytes.view()))), source.path.parent_path()};
}

Pruning prune_and_write(const Source& source, const PruningRequest& request,
                        const std::filesystem::path& destination, const Force& force) {
  onnx::File file = marked_model(source);
  require_room_for_pruned(source, file, destination, force);
  const std::vector<onnx::WeightMatrix> matrices = onnx::weight_matrices(file.model());
  if (matrices.empty()) fail("no MatMul, Gemm or 1x1 Conv has a float initializer for weights");
  require_matches(matrices, request.only);
  require_matches(matrices, request.dense);

  Pruning pruning;
  std::map<const onnx::proto::Tensor*, Array> changes;
  for (const onnx::WeightMatrix& found : matrices) {
    const std::vector<std::int64_t>& dims = found.tensor->dims;
    const sparse::Matrix matrix{file.elements(*found.tensor).clone().reshaped({dims[0], dims[1]}),
                                found.is_transposed};
    PrunedWeight& weight = pruning.weights.emplace_back(
        PrunedWeight{found.tensor->name, matrix.rows(), matrix.columns()});
    weight.left_dense = reason_to_stay_dense(found, weight, request);
    if (!weight.left_dense.empty()) continue;
    const sparse::Mask mask = sparse::largest_blocks(matrix, request.block, request.sparsity);
    sparse::zero_dead_blocks(matrix, mask);
    weight.sparsity = sparse::sparsity_of(matrix, mask);
    changes[found.tensor] = matrix.data;
  }
  if (changes.empty()) {
    const PrunedWeight& first = pruning.weights.front();
    fail("no weights are left to prune; the first, {}, is {}", in_quotes(first.name),
         first.left_dense);
  }
  pruning.files = onnx::write_changed(file, changes, destination);
  return pruning;
}

}  // namespace

double Pruning::sparsity() const {
  double dead = 0;
  double all = 0;
  for (const PrunedWeight& weight : weights) {
    if (!weight.left_dense.empty()) continue;
    const auto elements = static_cast<double>(weight.outputs * weight.inputs);
    dead += weight.sparsity * elements;
    all += elements;
  }
  return dead / all;
}

Pruning sparsify(const Source& source, const PruningRequest& request,
                 const std::filesystem::path& destination, const Force& force) {
  try {
    return prune_and_write(source, request, destination, force);
  } catch (const Error& error) {
    fail("{}: error: {}", source.file, error.what());
  }
}

}  // namespace dojo
