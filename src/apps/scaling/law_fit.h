#pragma once

#include "apps/scaling/law.h"

namespace dojo::scaling {

/// Whether the models are enough to tell each of the law's numbers.
bool determines_law(const LossLaw& law);

/// Sets its numbers, by the Huber loss of the logarithms. A few poor runs then pull little.
void fit_law(LossLaw& law);

}  // namespace dojo::scaling
