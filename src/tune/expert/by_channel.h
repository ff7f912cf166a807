// A convolution with a filter for each channel, of an image whose channels come last.
#pragma once

#include "tune/expert/nest.h"

namespace dojo::expert {

/// Puts the filter's channels last too, or lanes would gather it. Returns whether it has also
/// scheduled the nest.
bool schedule_by_channel(Player& player, const Nest& nest);

}  // namespace dojo::expert
