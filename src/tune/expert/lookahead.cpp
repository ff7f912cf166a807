#include "tune/expert/lookahead.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/uses.h"

namespace dojo::expert {
namespace {

/// A tile must do this many multiply-adds for each cache line that it fetches, or it waits anyway.
constexpr double kTermsPerFetch = 256;
constexpr double kLeastBytesWorthFetching = 256;
/// A core keeps only so many misses in flight, and stalls on a longer burst.
constexpr double kMostFetchesAtOnce = 24;

/// Beside more register tiles than this, the first one's wait for a panel is as nothing.
constexpr double kMostTilesWorthTrickling = 64;

/// One way to fetch an array.
struct Fetch {
  std::string name;
  Typed<Words> move;
  bool is_safe_gain = false;
};

/// The innermost accumulation of a register tile.
struct TileSum {
  Use use;
  std::string vector;
};

double points_within(const Player& player, const Use& use, std::size_t from) {
  double points = 1;
  for (std::size_t level = from; level < use.ranges.size(); ++level) {
    points *= player.likely_extent(use.ranges[level], use.ranges);
  }
  return points;
}

/// The heaviest comes first.
std::vector<TileSum> tile_sums(const Player& player) {
  std::multimap<double, TileSum> sorted;
  for (const Use& use : uses_in(player.program().body)) {
    if (!use.accumulate || !use.access.subscripts.empty() || use.ranges.empty()) continue;
    const auto is_vector = [&](const Range& range) {
      return player.loop(range.name).marks.vector > 1;
    };
    const auto vector = std::find_if(use.ranges.begin(), use.ranges.end() - 1, is_vector);
    if (vector == use.ranges.end() - 1) continue;
    if (!player.is_likely(vector->name)) continue;
    sorted.emplace(-points_within(player, use, 0), TileSum{use, vector->name});
  }
  std::vector<TileSum> sums;
  for (const auto& [weight, sum] : sorted) {
    sums.push_back(sum);
  }
  return sums;
}

/// How many loops stand around both the use and the tile.
std::size_t shared_depth(const Use& use, const TileSum& tile) {
  const auto vector = std::ranges::find(tile.use.ranges, tile.vector, &Range::name);
  const auto differing =
      std::mismatch(tile.use.ranges.begin(), vector, use.ranges.begin(), use.ranges.end());
  return static_cast<std::size_t>(differing.first - tile.use.ranges.begin());
}

class PrefetchPlanner {
 public:
  PrefetchPlanner(const Player& player, const Use& use, const TileSum& tile)
      : player_(player),
        use_(use),
        tile_(tile),
        buffer_(buffers_of(player.program()).at(use.access.buffer)),
        statement_(use.stmt.as<Assign>()->name) {}

  std::vector<Fetch> fetches() const {
    if (!depends_on(use_.access, tile_.vector)) return between_tiles();
    std::vector<Fetch> all = in_lanes();
    if (const auto fetch = next_panels()) all.push_back(*fetch);
    return all;
  }

 private:
  /// Baked panels lie in the order of their use, and in a model they come from memory at each
  /// call. The next ones arrive while the tiles go over these.
  std::optional<Fetch> next_panels() const {
    const Program& program = player_.program();
    const bool is_baked =
        !program.parameter(buffer_.name) && constant_work_of(program).arrays.contains(buffer_.name);
    if (!is_baked || use_.stmt != tile_.use.stmt) return std::nullopt;
    const auto moves = [&](std::size_t level) {
      return depends_on(use_.access, use_.ranges[level].name);
    };
    const std::size_t depth = shared_depth(use_, tile_);
    std::size_t level = depth;
    while (level > 0 && (moves(level - 1) || is_lone(level - 1)))
      --level;
    double tiles = 1;
    for (; level > 0 && !moves(level - 1); --level) {
      tiles *= tiles_within(level - 1) / tiles_within(level);
    }
    while (level > 0 && is_lone(level - 1))
      --level;
    if (level == 0 || tiles < 2) return std::nullopt;
    const MatrixUnit* unit = unit_named(player_.loop(use_.ranges.back().name).marks.unit);
    const double width = player_.loop(tile_.vector).marks.vector * (unit ? unit->terms : 1);
    const auto step = static_cast<int>(std::ceil(width / tiles));
    return Fetch{"trickle",
                 moves::trickle(statement_, buffer_.name, use_.ranges[level - 1].name, step),
                 tiles <= kMostTilesWorthTrickling};
  }

  bool is_lone(std::size_t level) const { return use_.ranges[level].extent() == 1; }

  /// Where the tile itself reads or writes vectors, each asks for its own successor.
  std::vector<Fetch> in_lanes() const {
    const auto ahead = [&](const std::string& loop, int distance) {
      return Fetch{fmt::format("{} {}", loop, distance),
                   moves::prefetch(statement_, use_.access.buffer, loop, distance)};
    };
    std::vector<Fetch> fetches{ahead(tile_.vector, 2 * player_.loop(tile_.vector).marks.vector)};
    for (std::size_t level = shared_depth(use_, tile_); level > 0 && fetches.size() < 3; --level) {
      const Loop loop = player_.loop(use_.ranges[level - 1].name);
      if (moves_to_new_lines(loop))
        fetches.push_back(ahead(loop.range.name, loop.marks.interleave));
    }
    return fetches;
  }

  std::vector<Fetch> between_tiles() const {
    const auto cache = static_cast<double>(player_.target().l2_bytes);

    std::vector<Fetch> fetches;
    for (std::size_t level = shared_depth(use_, tile_); level > 0 && fetches.size() < 2; --level) {
      const Loop loop = player_.loop(use_.ranges[level - 1].name);
      const double lines = lines_within(level);
      const double bytes = lines * player_.target().cache_line_bytes * loop.marks.interleave;
      if (!moves_to_new_lines(loop) || bytes < kLeastBytesWorthFetching || bytes > cache / 2)
        continue;
      const bool is_hidden = points_within(player_, tile_.use, level) >= kTermsPerFetch * lines;
      const bool is_gentle =
          lines * loop.marks.interleave <= kMostFetchesAtOnce * tiles_within(level);
      const bool is_distant = player_.likely_bytes(buffer_) > 4 * cache;
      fetches.push_back(
          {loop.range.name,
           moves::fetch_ahead(statement_, buffer_.name, loop.range.name, tile_.vector),
           is_hidden && is_gentle && is_distant && bytes <= cache / 4 && !is_window()});
    }
    return fetches;
  }

  /// How many register tiles the loops from level `from` inward compute.
  double tiles_within(std::size_t from) const {
    double tiles = 1;
    for (std::size_t level = from; tile_.use.ranges[level].name != tile_.vector; ++level) {
      const Range& range = tile_.use.ranges[level];
      const int copies = player_.loop(range.name).marks.interleave;
      tiles *= std::ceil(player_.likely_extent(range, tile_.use.ranges) / copies);
    }
    return tiles;
  }

  /// Neighbouring iterations read the same lines, which would be fetched many times over.
  bool is_window() const {
    return std::ranges::any_of(use_.access.subscripts, [&](const Index& subscript) {
      const auto steps_by_one = [&](const Range& range) {
        return std::abs(stride_of(subscript, range.name).value_or(0).as_constant().value_or(0)) ==
               1;
      };
      return std::ranges::count_if(use_.ranges, steps_by_one) > 1;
    });
  }

  /// How many cache lines one step of a loop moves the access on by.
  double lines_per_step(const Range& range) const {
    const auto stride = stride_of(flat_offset(use_.access.subscripts, buffer_.shape), range.name);
    const double bytes = std::abs(player_.likely(stride.value_or(0))) * byte_size(buffer_.type);
    return bytes / player_.target().cache_line_bytes;
  }

  double lines_within(std::size_t from) const {
    double lines = 1;
    for (std::size_t level = from; level < use_.ranges.size(); ++level) {
      const Range& range = use_.ranges[level];
      const double share = std::min(lines_per_step(range), 1.0);
      lines *= std::max(share * player_.likely_extent(range, use_.ranges), 1.0);
    }
    return lines;
  }

  bool moves_to_new_lines(const Loop& loop) const {
    return lines_per_step(loop.range) * loop.marks.interleave >= 1 &&
           player_.likely_extent(loop.range, use_.ranges) > loop.marks.interleave;
  }

  const Player& player_;
  const Use& use_;
  const TileSum& tile_;
  Buffer buffer_;
  std::string statement_;
};

bool may_miss_caches(const Player& player, const Use& use) {
  const Program& program = player.program();
  const std::string& name = use.access.buffer;
  const bool is_constant = constant_work_of(program).arrays.contains(name);
  const auto* statement = use.stmt.as<Assign>();
  const auto cache = static_cast<double>(player.target().l2_bytes);
  return (is_constant || program.parameter(name)) && statement &&
         !(use.writes && statement->stream) &&
         player.likely_bytes(buffers_of(program).at(name)) > (is_constant ? cache / 2 : cache);
}

void choose_fetch(Player& player, const std::string& array, const std::vector<Fetch>& fetches) {
  const auto rule = std::ranges::find_if(fetches, &Fetch::is_safe_gain);
  std::vector<Alternative> alternatives{{"no"}};
  for (const Fetch& fetch : fetches) {
    alternatives.push_back({fetch.name});
  }
  if (rule != fetches.end())
    std::swap(alternatives.front(), alternatives[rule - fetches.begin() + 1]);
  const std::string taken = player.choose("fetch " + array, alternatives);
  const auto fetch = std::ranges::find(fetches, taken, &Fetch::name);
  if (fetch != fetches.end()) player.attempt(fetch->move);
}

}  // namespace

void fetch_during_tiles(Player& player) {
  const std::vector<TileSum> tiles = tile_sums(player);
  Names fetched;
  for (const Use& use : uses_in(run_time_statements(player.program()))) {
    if (!may_miss_caches(player, use) || fetched.contains(use.access.buffer)) continue;
    const auto depth = [&](const TileSum& tile) { return shared_depth(use, tile); };
    const auto tile = std::ranges::max_element(tiles, {}, depth);
    if (tile == tiles.end() || depth(*tile) == 0) continue;
    fetched.insert(use.access.buffer);
    choose_fetch(player, use.access.buffer, PrefetchPlanner(player, use, *tile).fetches());
  }
}

}  // namespace dojo::expert
