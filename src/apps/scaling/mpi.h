// The textbook costs of MPI's routines, in ranks and bytes.
#pragma once

#include <optional>

#include "apps/scaling/terms.h"

namespace dojo::scaling {

struct Routine {
  /// As in `MPI_Bcast`.
  std::string name;
  /// How the number of messages in a row grows with the ranks, by the usual algorithms; and how
  /// many times a rank's message for one partner is sent on.
  std::vector<Factor> latency;
  std::vector<Factor> bandwidth;
};

/// The routine that a region's name ends with, as `solve->MPI_Allreduce()` does.
std::optional<Routine> routine_in(const std::string& region);

// By their names. A lone parameter that is not of bytes counts ranks.
std::optional<std::size_t> ranks_among(const std::vector<std::string>& parameters);
bool counts_bytes(const std::string& name);

}  // namespace dojo::scaling
