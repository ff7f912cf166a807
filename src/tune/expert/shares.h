// Which statements of a long kernel do too little of its work to be worth much code.
#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// The C compiler's time grows faster than a function's length, and most of a long kernel is
/// statements that prepare the few that matter. In a short kernel, none is slight.
Shares weigh_statements(const Player& player);

}  // namespace dojo::expert
