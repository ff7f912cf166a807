// Takes the sums that a unit with tile registers will do out of their register tiles.
//
//     for i in 0..M interleave(32):          for i.tile in 0..M step 32:
//         for j in 0..N vector(32):              for j.tile in 0..N step 32:
//             sum: f32 = 0                           sum.tile: f32[32, 32]
//             for k in 0..K:                         for i in 0..rows unit(tdpbf16ps):
//                 for t in 0..2 unit(tdpbf16ps):         for j in 0..columns:
//                     sum += a[...] * b[...]                 sum.tile[i, j] = 0
//             c[i, j] = f(sum)                               for k, for t: sum.tile[i, j] += ...
//                                                    for i, for j vector(32):
//                                                        sum: f32 = 0
//                                                        sum += sum.tile[...]
//                                                        c[i, j] = f(sum)
//
// The rows' operand must be contiguous along the last two loops of the sum, and the lanes' along
// the lanes and the last loop. Any other nest is left as it is, and runs on vectors.
#pragma once

#include "core/ir/program.h"

namespace dojo::lowering {

Program with_tile_nests(Program program);

}  // namespace dojo::lowering
