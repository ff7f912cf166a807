// Models that were trained for a few bits: see architectures/rotated.dojo. A checkpoint holds their
// rounded matrices in the usual basis, so any program can run it.
#pragma once

#include "apps/language/outlines.h"
#include "apps/language/tensors.h"

namespace dojo::language {

/// The setting of config.json that has their `bits`.
inline constexpr const char* kRotatedSetting = "quantization_aware_training";

inline bool is_rotated(const NamedTensor& tensor) {
  return tensor.layer && tensor.info.shape.size() == 2;
}

/// Fails unless rows of that length can be rotated and run on integers.
void require_rotatable(const NamedTensor& matrix);

/// For running, where the matrices are bound in the rotated basis.
Outline with_rotated_inputs(const Outline& outline, const NamedTensors& tensors);
/// For training: both operands of each layer's products are rotated and rounded.
Outline with_rounded_products(const Outline& outline, const NamedTensors& tensors, int bits);

/// The matrix that those products stand for.
Array rounded_in_rotated_basis(const Array& matrix, int bits);
/// Of such a matrix, in the rotated basis, with a row to a group. Fails if it is no such matrix.
checkpoint::GroupedMatrix rotated_codes(const MatrixRows& matrix, int bits);

}  // namespace dojo::language
