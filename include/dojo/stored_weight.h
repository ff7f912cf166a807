#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "dojo/type.h"

namespace dojo {

/// A weight that a model declares as f32, in the form in which a checkpoint holds it. It stays as
/// narrow in the library, and is read only by a build that the cache cannot answer.
struct StoredWeight {
  /// Dense row-major arrays. Each pointer keeps its memory alive.
  struct Arrays {
    std::shared_ptr<const void> values;
    std::shared_ptr<const void> scales;
    std::shared_ptr<const void> offsets;
  };

  /// A float type, or I8 or I4 for a matrix in groups.
  Type type = Type::F32;
  std::vector<std::int64_t> shape;
  /// Of a matrix of floats: `shape` and the values are those of the parameter's transpose.
  bool is_transposed = false;

  /// Unless this is 0, so many neighbours in a row share a scale, and an offset if there are any:
  /// the weight is `values[r, c] * scales[r, c / group] + offsets[r, c / group]`.
  std::int64_t group = 0;
  Type scale_type = Type::F16;
  bool has_offsets = false;
  /// A product with these groups may round its other operand to integers, in groups too, and so
  /// use a matrix unit.
  bool may_round_operand = false;

  /// What messages call it.
  std::string description;
  /// It differs whenever the values do. Weights of one identity are stored once.
  std::string identity;
  std::function<Arrays()> read;
};

}  // namespace dojo
