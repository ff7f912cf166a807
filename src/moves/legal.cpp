#include "moves/legal.h"

#include <algorithm>
#include <limits>
#include <set>

#include "moves/kinds.h"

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

class MoveLister {
 public:
  explicit MoveLister(const Program& program) : program_(program) {}

  std::vector<Move> take() { return std::move(moves_); }

  void list_at(const Site& site) {
    const auto* loop = site.stmt().as<Loop>();
    const std::int64_t length = loop ? most_iterations(site) : 0;
    for (const MoveKind* kind : kMoveKinds) {
      if (const auto count = loop ? marked_count(*kind, loop->marks) : std::nullopt) {
        list_counts(*kind, site, *count, length);
        continue;
      }
      for (auto& arguments : kind->offer(site)) {
        if (kind == &kSplit && std::stoll(arguments[1]) >= length) continue;
        add_if_legal({std::string(kind->name), std::move(arguments)});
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
    const auto with_count = [&](std::int64_t count) {
      return Move{std::string(kind.name),
                  {site.stmt().as<Loop>()->range.name, std::to_string(count)}};
    };
    std::set<std::int64_t> counts;
    for (const auto& arguments : kind.offer(site)) {
      const auto count = std::min<std::int64_t>(std::stoll(arguments[1]), length);
      if (count > 1 && count != present) counts.insert(count);
    }
    if (present > 1) {
      counts.insert(1);
    } else if (counts.empty() || !changes_program(program_, with_count(*counts.begin()))) {
      return;
    }
    std::ranges::transform(counts, std::back_inserter(moves_), with_count);
  }

  void add_if_legal(Move move) {
    const bool is_new = tried_.insert(to_text(move)).second;
    if (is_new && changes_program(program_, move)) moves_.push_back(std::move(move));
  }

  const Program& program_;
  Names tried_;
  std::vector<Move> moves_;
};

}  // namespace

std::vector<Move> legal_moves(const Program& program) {
  MoveLister lister(program);
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    lister.list_at(*find_site(program.body, [&](const Stmt& other) { return &other == &stmt; }));
  });
  return lister.take();
}

}  // namespace dojo
