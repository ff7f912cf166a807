#include "tune/expert/fewer_passes.h"

#include "core/moves/build.h"
#include "tune/expert/simplify.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// In nodes. A value doubles at each update that reads it twice.
constexpr std::int64_t kLargestAbsorbed = 200;
/// Below these, the ragged diagonal and the copy cost what the other half does.
constexpr double kFewestMirroredRows = 192;
constexpr double kFewestMirroredTerms = 96;

double likely_terms(const Player& player, const Assign& statement) {
  double most = 0;
  for (const Expr& reduction : outermost_reductions(statement.value)) {
    double terms = 1;
    for (const Range& range : reduction.as<Reduce>()->ranges) {
      terms *= player.likely_extent(range, statement.ranges);
    }
    most = std::max(most, terms);
  }
  return most;
}

}  // namespace

bool absorb_earlier_writes(Player& player) {
  bool any = false;
  for (const std::string& name : array_statements(player.program())) {
    const Assign update = player.assign(name);
    const bool updates =
        update.accumulate || buffers_read(update.value).contains(update.target.buffer);
    if (!updates || has_reduction(update.value)) continue;
    Player trial = player;
    if (!trial.attempt(moves::absorb(name)) ||
        nodes_of(trial.assign(name).value) > kLargestAbsorbed)
      continue;
    player = trial;
    any = true;
  }
  return any;
}

void compute_in_results(Player& player) {
  for (const Stmt& stmt : run_time_statements(player.program())) {
    const auto* copy = stmt.as<Assign>();
    const auto* source = copy && !copy->ranges.empty() ? copy->value.as<Load>() : nullptr;
    if (source && player.program().parameter(copy->target.buffer))
      player.attempt(moves::alias(source->access.buffer));
  }
}

void mirror_symmetric_products(Player& player) {
  for (const std::string& name : array_statements(player.program())) {
    const Assign statement = player.assign(name);
    if (statement.ranges.size() < 2 || likely_terms(player, statement) < kFewestMirroredTerms ||
        player.likely_extent(statement.ranges.back(), statement.ranges) < kFewestMirroredRows ||
        !terms_of_units(player, statement).empty()) {
      continue;
    }
    Player trial = player;
    if (trial.attempt(moves::mirror(name)) && player.choose_whether("mirror " + name, true, 1.3))
      player = trial;
  }
}

}  // namespace dojo::expert
