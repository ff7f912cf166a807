#include "property/schedule.h"

#include <algorithm>
#include <functional>
#include <map>

#include "core/analysis/uses.h"
#include "core/ir/traverse.h"
#include "core/moves/site.h"
#include "core/target/units.h"

namespace dojo::property {
namespace {

constexpr std::size_t kTriesForEachKind = 4;
/// Beyond this, one case would cost the C compiler as much as a hundred others.
constexpr std::int64_t kLargestCode = 700;

using KindTest = std::function<bool(std::string_view kind)>;

bool is_mark(std::string_view kind) {
  return kind == "vectorise" || kind == "parallel" || kind == "unroll" || kind == "interleave" ||
         kind == "stream" || kind.starts_with("bind_");
}

/// Roughly how many operations there are once marks are expanded, tails and all.
std::int64_t code_size(const Block& block) {
  std::int64_t size = 0;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) {
      const Marks& marks = loop->marks;
      int copies = std::max({marks.interleave, marks.unroll, (marks.vector + 7) / 4});
      if (marks.level != GpuLevel::None) copies = marks.interleave * std::min(marks.vector, 4);
      size += code_size(loop->body) * (marks == Marks{} ? 1 : copies + 1);
    } else if (const auto* branch = stmt.as<If>()) {
      size += code_size(branch->then_block) + code_size(branch->else_block);
    } else {
      for_each_expr(stmt, [&](const Expr&) { ++size; });
    }
  }
  return size;
}

bool has_constants(const Program& program) {
  return std::ranges::any_of(program.parameters, &Parameter::is_constant);
}

class Player {
 public:
  Player(Program program, Hardware hardware, Random& random, Schedule& schedule)
      : program_(std::move(program)),
        hardware_(hardware),
        candidates_(candidate_moves(program_, hardware_)),
        random_(random),
        schedule_(schedule) {}

  /// Picks the kind first, so that one with few sites is played as often as one with many.
  bool play_one(const KindTest& is_wanted) {
    std::map<std::string, std::vector<Move>> by_kind;
    for (const Move& move : candidates_) {
      if (is_wanted(move.kind)) by_kind[move.kind].push_back(move);
    }
    std::vector<std::vector<Move>> kinds;
    kinds.reserve(by_kind.size());
    for (auto& [kind, moves] : by_kind) {
      kinds.push_back(std::move(moves));
    }
    random_.shuffle(kinds);
    for (std::vector<Move>& moves : kinds) {
      random_.shuffle(moves);
      moves.resize(std::min(moves.size(), kTriesForEachKind));
      if (std::ranges::any_of(moves, [&](const Move& move) { return try_move(move); })) return true;
    }
    return false;
  }

  /// A unit's instruction is reached only by several moves in a row, which chance would seldom
  /// play.
  bool aim_for_a_unit() {
    std::vector<MatrixUnit> units(unit_table().begin(), unit_table().end());
    std::erase_if(units, [](const MatrixUnit& unit) { return is_nibble(unit.first); });
    random_.shuffle(units);
    if (random_.percent(25)) play_one([](std::string_view kind) { return kind == "split_floats"; });
    for (const MatrixUnit& unit : units) {
      const std::string name(unit.name);
      play_ending_in("take_out_zero_point", std::string(type_name(unit.first)));
      if (!play_ending_in("group_terms", name)) continue;
      if (!try_move({"open"}) || !play_ending_in("tensorise", name)) return false;
      mark_around(unit);
      return true;
    }
    return false;
  }

  bool try_move(const Move& move, std::int64_t largest = kLargestCode) {
    schedule_.push_back(move);
    const std::optional<Program> result = result_of(move);
    if (!result || code_size(result->body) > largest) {
      schedule_.pop_back();
      return false;
    }
    program_ = *result;
    candidates_ = candidate_moves(program_, hardware_);
    return true;
  }

 private:
  /// Lays out and marks the loops around the one that has just been given to the unit.
  void mark_around(const MatrixUnit& unit) {
    const std::string terms = schedule_.back().arguments.front();
    const Site site = *find_loop(program_.body, terms);
    const Assign sum = *site.stmt().as<Loop>()->body.back().as<Assign>();
    const std::string groups = site.parent()->stmt().as<Loop>()->range.name;
    std::vector<std::string> inside;
    std::optional<Site> lanes = site.parent();
    for (; lanes && lanes->stmt().as<Loop>() && lanes->stmt().as<Loop>()->body.size() == 1;
         lanes = lanes->parent()) {
      inside.insert(inside.begin(), lanes->stmt().as<Loop>()->range.name);
    }
    const std::optional<Site> rows = lanes ? lanes->parent() : std::nullopt;
    if (!rows || !rows->stmt().as<Loop>() || !lanes->stmt().as<Loop>() ||
        (unit.tile_side == 0 && random_.percent(50))) {
      try_move({"vectorise", {groups, random_.pick({"4", "16", "48"})}});
      return;
    }
    const std::string row = rows->stmt().as<Loop>()->range.name;
    const std::string lane = lanes->stmt().as<Loop>()->range.name;
    for (const std::string& array : buffers_read(sum.value)) {
      std::vector<std::string> arguments{sum.name, array, row};
      arguments.insert(arguments.end(), inside.begin(), inside.end());
      arguments.insert(arguments.end(), {lane, terms});
      try_move({"pack_reads", arguments});
    }
    // The rows of a tile stay a loop, so they add less code than it seems.
    const std::int64_t largest = kLargestCode * (unit.tile_side > 0 ? 10 : 1);
    try_move({"vectorise", {lane, random_.pick({"4", "16"})}}, largest);
    try_move({"interleave", {row, random_.pick({"2", "3", "5"})}}, largest);
  }

  bool play_ending_in(std::string_view kind, const std::string& argument) {
    std::vector<Move> moves = candidates_;
    std::erase_if(moves, [&](const Move& move) {
      return move.kind != kind || move.arguments.back() != argument;
    });
    return std::ranges::any_of(moves, [&](const Move& move) { return try_move(move); });
  }

  std::optional<Program> result_of(const Move& move) const {
    try {
      return play(program_, move).program;
    } catch (const Refusal&) {
      return std::nullopt;
    }
  }

  Program program_;
  Hardware hardware_;
  std::vector<Move> candidates_;
  Random& random_;
  Schedule& schedule_;
};

}  // namespace

void play_randomly(const Program& program, Hardware hardware, Random& random, Schedule& schedule) {
  Player player(program, hardware, random, schedule);
  const auto play_some = [&](std::int64_t count, const KindTest& is_wanted) {
    while (count > 0 && player.play_one(is_wanted)) {
      --count;
    }
  };
  const auto play_each_often = [&](std::initializer_list<std::string_view> kinds) {
    for (const std::string_view kind : kinds) {
      if (random.percent(60))
        player.play_one([&](std::string_view other) { return other == kind; });
    }
  };
  const auto is_rewrite = [](std::string_view kind) { return !is_mark(kind); };

  // Few programs allow these, and some need array statements, so they get the first chance.
  const bool has_unit = hardware == Hardware::Cpu && random.percent(85) && player.aim_for_a_unit();
  // Most further moves would take the loops out of the unit's reach.
  if (has_unit && random.percent(70)) return;
  play_each_often({"pair", "online_softmax", "winograd", "separate", "split_variance", "border",
                   "split_argmax", "mask", "mask", "narrow", "precompute", "detach"});
  play_each_often({"drop", "alias", "try_plain", "mirror", "absorb", "phases", "guard_operand"});
  player.play_one([](std::string_view kind) { return kind == "close"; });
  play_some(random.between(0, 2), is_rewrite);
  if (random.percent(90)) player.try_move({"open"});
  play_each_often({"narrow", "fuse", "reciprocal", "speculate"});
  if (has_constants(program)) play_each_often({"pack", "pack", "pack_reads"});
  play_some(random.between(0, 7), is_rewrite);
  play_each_often({"bake", "bake", "band", "close"});
  // Marks come late, as they stand in the way of other moves.
  if (hardware == Hardware::Gpu) {
    play_each_often(
        {"bind_grid", "bind_block", "speculate", "bind_block", "bind_warp", "share", "share"});
  }
  play_some(random.between(0, 3), [](std::string_view kind) { return kind == "vectorise"; });
  play_some(random.between(0, 3), is_mark);
  play_some(random.between(0, 2), [](std::string_view) { return true; });
}

}  // namespace dojo::property
