// The compressed-tensors format, as far as symmetric integer weights of 4 and 8 bits go. In its
// `pack-quantized` layout a matrix MODULE.weight is stored as
//
//   MODULE.weight_packed  i32[rows, words]   code + 2^(bits - 1), from each word's low bits up
//   MODULE.weight_scale   [rows, groups]
//   MODULE.weight_shape   i64[2]
//
// and in `int-quantized` as MODULE.weight, in i8, and the same scales.
#pragma once

#include "apps/checkpoint/contents.h"
#include "apps/checkpoint/folder/schemes.h"
#include "apps/checkpoint/folder/shards.h"

namespace dojo::checkpoint {

/// Takes the parts of each quantised matrix out of `stored`, and adds it as a grouped tensor.
void take_quantised(const std::set<Scheme>& schemes, StoredTensors& stored, Contents& contents);

/// The `weight_packed` of a matrix of I4 or I8.
Array packed_codes(const Array& codes);

}  // namespace dojo::checkpoint
