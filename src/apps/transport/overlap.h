#pragma once

#include "apps/transport/device.h"

namespace dojo::transport {

/// Fails unless the overlap is positive definite, in the device and along each lead.
void require_positive_definite(const Tridiagonal& overlap);

}  // namespace dojo::transport
