// `dojo transport`: the current through a device, ballistic or with self-consistent GW.
#pragma once

#include "apps/transport/results.h"

namespace dojo::transport {

struct Hooks {
  /// Only the first rank calls it.
  Tell tell;
  /// It is called once the kernels are built, since some MPIs forbid starting a compiler.
  std::function<Ranks()> join_ranks = Ranks::as_launched;
};

/// Only the first rank gets results. If GW does not converge, it writes them, and then fails.
std::optional<Results> run(const Request& request, const Hooks& hooks);

}  // namespace dojo::transport
