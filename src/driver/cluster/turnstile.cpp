#include "driver/cluster/turnstile.h"

namespace dojo::cluster {

std::vector<int> Turnstile::ask(int rank, search::MachineUse use) {
  waiting_.emplace_back(rank, use);
  return admit();
}

std::vector<int> Turnstile::leave(int rank) {
  inside_.erase(rank);
  std::erase_if(waiting_, [&](const auto& entry) { return entry.first == rank; });
  return admit();
}

std::vector<int> Turnstile::admit() {
  using enum search::MachineUse;
  std::vector<int> admitted;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto [rank, use] = waiting_.front();
    if (!inside_.empty() && (use == Time || inside_.begin()->second == Time)) break;
    inside_[rank] = use;
    admitted.push_back(rank);
  }
  return admitted;
}

}  // namespace dojo::cluster
