// A searching rank. It reads no file of the job's, and writes no store.
#pragma once

#include <functional>

#include "cluster/channel.h"
#include "dojo/options.h"

namespace dojo::cluster {

/// Searches what the coordinator, at the channel's rank 0, assigns, until it is dismissed.
void follow(Channel& channel, const Options& options, const std::function<bool()>& is_interrupted);

}  // namespace dojo::cluster
