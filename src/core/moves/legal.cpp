#include "core/moves/legal.h"

#include <algorithm>
#include <limits>
#include <set>

#include "core/moves/kinds.h"
#include "core/target/target.h"
#include "support/cores.h"
#include "support/parallel.h"

namespace dojo {
namespace {

bool changes_program(const Program& program, const Move& move) {
  try {
    return play(program, move).program != program;
  } catch (const Refusal&) {
    return false;
  }
}

/// The count that a kind of move sets on a loop, if it sets one.
std::optional<int> marked_count(const MoveKind& kind, const Marks& marks) {
  if (&kind == &kVectorise) return marks.vector;
  if (&kind == &kInterleave) return marks.interleave;
  if (&kind == &kUnroll) return marks.unroll;
  return std::nullopt;
}

/// Moves that are legal together, and the one that must be played to find out, if any must.
struct Trial {
  std::optional<Move> probe;
  std::vector<Move> moves;
};

class TrialLister {
 public:
  TrialLister(const Program& program, Hardware hardware) : program_(program), hardware_(hardware) {}

  std::vector<Trial> take() { return std::move(trials_); }

  void list_at(const Site& site) {
    const auto* loop = site.stmt().as<Loop>();
    const std::int64_t length = loop ? most_iterations(site) : 0;
    for (const MoveKind* kind : kMoveKinds) {
      if (!kind->is_offered_for(hardware_)) continue;
      if (const auto count = loop ? marked_count(*kind, loop->marks) : std::nullopt) {
        list_counts(*kind, site, *count, length);
        continue;
      }
      for (auto& arguments : kind->offer(site)) {
        if (kind == &kSplit && std::stoll(arguments[1]) >= length) continue;
        const Move move{std::string(kind->name), std::move(arguments)};
        if (listed_.insert(to_text(move)).second) trials_.push_back({move, {move}});
      }
    }
  }

 private:
  std::int64_t most_iterations(const Site& site) const {
    const Index extent = site.stmt().as<Loop>()->range.extent();
    if (const auto constant = extent.as_constant()) return *constant;
    return site.facts(program_).constant_upper_bound(extent).value_or(
        std::numeric_limits<std::int64_t>::max());
  }

  /// A mark that is legal with one count above 1 is legal with all, so only the first is tried.
  void list_counts(const MoveKind& kind, const Site& site, int present, std::int64_t length) {
    std::set<std::int64_t> counts;
    for (const auto& arguments : kind.offer(site)) {
      const auto count = std::min<std::int64_t>(std::stoll(arguments[1]), length);
      if (count > 1 && count != present) counts.insert(count);
    }
    if (present > 1) counts.insert(1);
    if (counts.empty()) return;
    Trial& trial = trials_.emplace_back();
    for (const std::int64_t count : counts) {
      trial.moves.push_back(
          {std::string(kind.name), {site.stmt().as<Loop>()->range.name, std::to_string(count)}});
    }
    if (present <= 1) trial.probe = trial.moves.front();
  }

  const Program& program_;
  Hardware hardware_;
  Names listed_;
  std::vector<Trial> trials_;
};

/// Empties those whose probe is refused. A large program's are shared among a few cores.
void hold_trials(const Program& program, std::vector<Trial>& trials) {
  constexpr std::size_t kTrialsPerThread = 200;
  const std::size_t cores = std::min(usable_cores(), 4);
  const std::size_t threads = std::min(cores, 1 + (trials.size() / kTrialsPerThread));
  share_jobs(trials.size(), threads, [&](std::size_t at, std::size_t) {
    Trial& trial = trials[at];
    if (trial.probe && !changes_program(program, *trial.probe)) trial.moves.clear();
  });
}

}  // namespace

std::vector<Move> legal_moves(const Program& program, Hardware hardware) {
  TrialLister lister(program, hardware);
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    lister.list_at(*find_site(program.body, [&](const Stmt& other) { return &other == &stmt; }));
  });
  std::vector<Trial> trials = lister.take();
  hold_trials(program, trials);
  std::vector<Move> moves;
  for (Trial& trial : trials) {
    std::ranges::move(trial.moves, std::back_inserter(moves));
  }
  return moves;
}

}  // namespace dojo
