// A model's lists of tensors and its loops over them, which are written out as it is read.
#pragma once

#include "frontend/notation/syntax.h"

namespace dojo::notation {

/// `w[3]: ...` becomes the parameters `w_0` to `w_2`, and a loop one copy of its lines for each
/// value. The lengths may use the `fixed` sizes.
ModelSyntax with_repeats_written_out(ModelSyntax model, const Sizes& fixed);

}  // namespace dojo::notation
