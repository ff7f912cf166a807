// A searching rank. It needs no file of the job's, and writes no store.
#pragma once

#include <functional>

#include "dojo/options.h"
#include "driver/cluster/channel.h"
#include "driver/cluster/order.h"

namespace dojo::cluster {

/// Searches what the coordinator, at the channel's rank 0, assigns, until it is dismissed.
/// Returns why the job cannot be done, or nothing.
std::string follow(Channel& channel, const Options& options, const Order& order,
                   const std::function<bool()>& is_interrupted);

}  // namespace dojo::cluster
