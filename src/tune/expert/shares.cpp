#include "tune/expert/shares.h"

#include <algorithm>

#include "core/ir/control.h"
#include "tune/expert/simplify.h"

namespace dojo::expert {
namespace {

constexpr std::size_t kStatementsOfLongKernel = 32;
/// Beside the heaviest statement. Plain code may be several times slower, and still not show.
constexpr double kSlightBesideHeaviest = 1.0 / 64;
constexpr double kLikelyStepsOfWhile = 16;

double likely_runs(const Player& player, const Use& use) {
  double runs = 1;
  std::vector<Range> outer;
  for (const Range& range : use.ranges) {
    runs *= is_endless(range) ? kLikelyStepsOfWhile : player.likely_extent(range, outer);
    outer.push_back(range);
  }
  return runs;
}

}  // namespace

Shares weigh_statements(const Player& player) {
  if (array_statements(player.program()).size() < kStatementsOfLongKernel) return {};
  std::map<std::string, double> runs;
  double heaviest = 0;
  for (const Use& use : uses_in(run_time_statements(player.program()))) {
    const auto* statement = use.stmt.as<Assign>();
    if (!statement) continue;
    double& most = runs[statement->name];
    most = std::max(most, likely_runs(player, use));
    heaviest = std::max(heaviest, most);
  }
  Shares shares;
  for (const auto& [name, count] : runs) {
    (count < kSlightBesideHeaviest * heaviest ? shares.slight : shares.heavy).insert(name);
  }
  return shares;
}

}  // namespace dojo::expert
