#pragma once

#include <deque>
#include <map>
#include <vector>

#include "tune/search/machine_lock.h"

namespace dojo::cluster {

/// Whose turn it is at one host. Ranks may compile together, but one that times is alone. They go
/// in the order in which they asked, so none starves.
class Turnstile {
 public:
  // Both return the ranks whose turn has now come.
  std::vector<int> ask(int rank, search::MachineUse use);
  /// Whether the rank has its turn or still waits.
  std::vector<int> leave(int rank);

 private:
  std::vector<int> admit();

  std::deque<std::pair<int, search::MachineUse>> waiting_;
  std::map<int, search::MachineUse> inside_;
};

}  // namespace dojo::cluster
