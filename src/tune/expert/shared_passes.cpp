#include "tune/expert/shared_passes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/moves/turn.h"
#include "tune/expert/order.h"
#include "tune/expert/repairs.h"
#include "tune/expert/threads.h"

namespace dojo::expert {
namespace {

/// In second caches. A smaller array costs little to read again.
constexpr double kSmallestShared = 4;
/// Long enough to repay starting each loop, and short enough for several arrays to fit the cache.
constexpr double kBlockBytes = 32 << 10;
constexpr std::size_t kMostStatementsBetween = 48;

/// A loop that goes through the array once, in order.
struct Pass {
  std::string loop;
  /// The elements of one iteration.
  std::int64_t step = 1;
  /// The iterations that run in step.
  std::int64_t together = 1;
};

std::optional<Pass> pass_of(const Player& player, const Loop& loop, const Buffer& array) {
  std::optional<double> step;
  for (const Use& use : uses_of(array.name, loop.body)) {
    if (is_in_repair(use)) continue;
    const auto stride = stride_of(flat_offset(use.access.subscripts, array.shape), loop.range.name);
    const double elements = player.likely(stride.value_or(0), use.ranges);
    if (elements <= 0 || step.value_or(elements) != elements) return std::nullopt;
    step = elements;
  }
  const double all = player.likely_bytes(array) / byte_size(array.type);
  const double extent = player.likely_extent(loop.range, {});
  if (!step || loop.marks.parallel || std::ceil(all / *step) != extent) return std::nullopt;
  return Pass{loop.range.name, static_cast<std::int64_t>(*step),
              std::max(loop.marks.vector, loop.marks.interleave)};
}

/// The elements of a block, in which every pass has whole iterations.
std::optional<std::int64_t> block_for(const std::vector<Pass>& passes, const Buffer& array,
                                      const Target& target) {
  const std::int64_t most = target.l2_bytes / byte_size(array.type);
  std::int64_t block = 1;
  for (const Pass& pass : passes) {
    block = std::lcm(block, pass.step);
    if (block > most) return std::nullopt;
  }
  for (const Pass& pass : passes) {
    const std::int64_t in_whole_tiles = std::lcm(block, pass.step * pass.together);
    if (in_whole_tiles <= most) block = in_whole_tiles;
  }
  const auto wanted = static_cast<std::int64_t>(kBlockBytes) / byte_size(array.type);
  return block * std::max<std::int64_t>(wanted / block, 1);
}

/// Joins loops to a first one, each cut so that an iteration does one block's share of it.
class PassJoiner {
 public:
  PassJoiner(Player& player, double blocks) : player_(player), blocks_(blocks) {}

  /// Returns the joined loop. Throws a Refusal.
  std::string join(const std::string& first, const std::string& second) {
    const std::string joined = in_blocks(first);
    for (const Stmt& stmt : between(joined, second)) {
      player_.attempt(moves::reorder(*handle_of(stmt), joined));
    }
    for (const std::string& next : needed_by(second, between(joined, second))) {
      const Block passed = between(joined, next);
      if (!passed.empty()) player_.play(moves::reorder(next, *handle_of(passed.front())));
      if (!find_loop(player_.program().body, next)) throw Refusal("it needs all of the first pass");
      player_.play(moves::fuse(joined, in_blocks(next)));
    }
    return joined;
  }

 private:
  std::string in_blocks(const std::string& name) {
    const double extent = player_.likely_extent(player_.loop(name).range, {});
    const std::int64_t size = std::llround(extent / blocks_);
    if (size <= 1 && player_.loop(name).marks == Marks{}) return name;
    return player_.play(moves::split(name, size)).outer;
  }

  Block between(const std::string& first, const std::string& last) const {
    Block block;
    for (const Stmt& stmt : find_loop(player_.program().body, first)->after()) {
      const auto handle = handle_of(stmt);
      if (handle == last) break;
      if (handle) block.push_back(stmt);
    }
    if (block.size() > kMostStatementsBetween) throw Refusal("the passes are far apart");
    return block;
  }

  /// Those of the statements before it that the loop cannot pass, and then the loop.
  Words needed_by(const std::string& loop, const Block& before) const {
    Block needed{Stmt::make(player_.loop(loop))};
    for (const Stmt& stmt : before | std::views::reverse) {
      if (intersects(buffers_written({stmt}), buffers_mentioned(needed)) ||
          intersects(buffers_mentioned({stmt}), buffers_written(needed))) {
        needed.insert(needed.begin(), stmt);
      }
    }
    Words names;
    for (const Stmt& stmt : needed) {
      names.push_back(*handle_of(stmt));
    }
    return names;
  }

  Player& player_;
  double blocks_;
};

bool is_top_loop(const Player& player, const std::string& name) {
  const auto site = find_loop(player.program().body, name);
  return site && !site->parent();
}

/// Replaces `first` by the joined loop, unless that would cost it its threads.
bool try_joining(Player& player, std::string& first, const std::string& second, double blocks) {
  Player trial = player;
  std::string joined;
  if (!is_top_loop(player, first) ||
      !trial.attempt_all([&] { joined = PassJoiner(trial, blocks).join(first, second); })) {
    return false;
  }
  if (Player shared = trial; player.target().threads > 1 && !run_in_parallel(shared, joined))
    return false;
  if (!player.choose_whether("share_pass " + second, true, 1.3)) return false;
  player = trial;
  first = joined;
  return true;
}

bool share_passes_over(Player& player, const Buffer& array) {
  std::vector<Pass> passes;
  for (const Stmt& stmt : run_time_statements(player.program())) {
    const auto pass = stmt.as<Loop>() ? pass_of(player, *stmt.as<Loop>(), array) : std::nullopt;
    if (pass && pass->step * byte_size(array.type) <= player.target().l2_bytes)
      passes.push_back(*pass);
  }
  const auto block = block_for(passes, array, player.target());
  if (passes.size() < 2 || !block) return false;
  const double blocks =
      player.likely_bytes(array) / static_cast<double>(*block * byte_size(array.type));
  Words firsts;
  for (const Pass& pass : passes) {
    if (!is_top_loop(player, pass.loop)) continue;
    const auto takes_it = [&](std::string& first) {
      return try_joining(player, first, pass.loop, blocks);
    };
    if (std::none_of(firsts.rbegin(), firsts.rend(), takes_it)) firsts.push_back(pass.loop);
  }
  return firsts.size() < passes.size();
}

}  // namespace

void share_passes(Player& player) {
  const double smallest = kSmallestShared * static_cast<double>(player.target().l2_bytes);
  std::vector<Buffer> large;
  for (const auto& [name, buffer] : buffers_of(player.program())) {
    if (player.likely_bytes(buffer) > smallest && !player.has_guessed_shape(buffer))
      large.push_back(buffer);
  }
  if (large.empty()) return;
  sort_by(large, [&](const Buffer& buffer) { return -player.likely_bytes(buffer); });
  bool any = false;
  for (const Buffer& array : large) {
    any = share_passes_over(player, array) || any;
  }
  for (const Buffer& array : large) {
    if (any && !player.program().parameter(array.name)) player.attempt(moves::shrink(array.name));
  }
}

}  // namespace dojo::expert
