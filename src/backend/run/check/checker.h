// Decides which sizes and inputs to try, with which comparison, and whether they showed enough.
#pragma once

#include "backend/run/check/call.h"

namespace dojo::check {

/// It belongs in a child process. Throws a CheckFailure if the code is wrong.
CheckReport run_trials(const Subject& subject, const CheckOptions& options);

}  // namespace dojo::check
