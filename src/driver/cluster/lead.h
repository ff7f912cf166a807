// Rank 0: it alone reads the user's files and writes the store and the library.
#pragma once

#include "driver/cluster/coordinator.h"
#include "driver/cluster/world.h"
#include "driver/tune/tune.h"

namespace dojo::cluster {

struct JointTuning {
  Tuning tuning;
  std::vector<RankAccount> ranks;
};

/// Coordinates the search, and builds with the best schedules for this rank's processor. `prepare`
/// gives the source; if it or anything else fails, the other ranks are dismissed first.
JointTuning lead(World& world, const Options& options, const Order& order,
                 const std::function<Source()>& prepare,
                 const std::function<bool()>& is_interrupted);

}  // namespace dojo::cluster
