#pragma once

#include "apps/transport/settings.h"
#include "dojo/options.h"
#include "support/ownership.h"

namespace dojo::transport {

/// What `dojo transport` is asked.
struct Request {
  /// A TOML file, or else a Wannier90 file.
  std::filesystem::path device;
  std::filesystem::path hamiltonian;
  /// These take the place of the file's.
  std::optional<Window> window;
  std::optional<std::int64_t> points;
  /// Where the results and the checkpoint go. With none, nothing is written.
  std::filesystem::path folder;
  /// Into how many parts the ranks split the device.
  int parts = 1;
  bool finds_gradient = false;
  Options options;
  Force force;
};

}  // namespace dojo::transport
