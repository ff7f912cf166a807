#pragma once

#include "apps/transport/algebra.h"
#include "apps/transport/device.h"
#include "apps/transport/layout.h"
#include "apps/transport/spectra.h"

namespace dojo::transport {

/// Takes a line of progress, or a warning.
using Tell = std::function<void(const std::string&)>;

/// What is solved, where, and with which kernels.
struct Problem {
  const Settings& settings;
  const Device& device;
  const Layout& layout;
  const Algebra& algebra;
  const Spectra& spectra;
};

}  // namespace dojo::transport
