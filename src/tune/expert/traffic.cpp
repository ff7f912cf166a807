#include "tune/expert/traffic.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/analysis/uses.h"
#include "tune/expert/overlap.h"
#include "tune/expert/repairs.h"

namespace dojo::expert {
namespace {

/// A shorter run has too few whole cache lines between its ragged ends.
constexpr double kShortestStreamedRun = 1024;
/// Far enough to cover memory's latency, and to cross into the next page before the loop does.
constexpr std::int64_t kStreamBytesAhead = 4096;
constexpr std::int64_t kRowBytesAhead = 8192;

/// The arrays' size over the last cache's. It counts only those whose size is known: streaming a
/// small one would slow its next reader.
double cache_pressure(const Player& player) {
  double bytes = 0;
  for (const Parameter& parameter : player.program().parameters) {
    if (!player.has_guessed_shape(parameter.buffer)) bytes += player.likely_bytes(parameter.buffer);
  }
  return bytes / static_cast<double>(player.target().l3_bytes);
}

bool overflows_caches(const Player& player) { return cache_pressure(player) >= 0.75; }

bool is_large(const Player& player, const Buffer& buffer) {
  return player.likely_bytes(buffer) > 4.0 * static_cast<double>(player.target().l2_bytes);
}

const std::string& statement_of(const Use& use) { return use.stmt.as<Assign>()->name; }

std::optional<Loop> vector_loop_of(const Player& player, const Use& use) {
  for (const Range& range : use.ranges) {
    if (Loop loop = player.loop(range.name); loop.marks.vector > 1) return loop;
  }
  return std::nullopt;
}

/// A cache line that is partly streamed and partly stored costs more than either way alone.
bool writes_whole_lines(const Player& player, const Use& store, const Buffer& buffer) {
  const auto loop = vector_loop_of(player, store);
  if (!loop) return false;
  const Index offset = flat_offset(store.access.subscripts, buffer.shape);
  const int element = byte_size(buffer.type);
  const int line = player.target().cache_line_bytes;
  const bool is_contiguous = stride_of(offset, loop->range.name) == 1;
  if (is_contiguous && Player::loops_in(loop->body).empty() &&
      player.likely_extent(loop->range, store.ranges) * element >= kShortestStreamedRun) {
    return true;
  }
  return std::ranges::all_of(store.ranges, [&](const Range& range) {
    const auto stride = stride_of(offset, range.name);
    if (!stride) return false;
    const Marks marks = player.loop(range.name).marks;
    const double step = player.likely(*stride, store.ranges) * element;
    return std::fmod(*stride == 1 ? step * marks.vector * marks.interleave : step, line) == 0;
  });
}

/// A repair seldom runs.
std::vector<Use> usual_uses(const Block& block) {
  std::vector<Use> uses = uses_in(block);
  std::erase_if(uses, is_in_repair);
  return uses;
}

Names read_by(const std::vector<Use>& uses) {
  Names read;
  for (const Use& use : uses) {
    if (!use.writes || use.accumulate) read.insert(use.access.buffer);
  }
  return read;
}

/// It will have left the caches before a later nest reads it.
bool outlasts_caches(const Player& player, const Buffer& buffer) {
  return !player.has_guessed_shape(buffer) &&
         player.likely_bytes(buffer) >= 4.0 * static_cast<double>(player.target().l3_bytes);
}

void stream_stores(Player& player) {
  if (!player.target().has_streaming_stores) return;
  const double pressure = cache_pressure(player);
  const Program program = player.program();
  const Buffers buffers = buffers_of(program);
  const Names read = read_by(usual_uses(program.body));
  for (const Stmt& nest : program.body) {
    const std::vector<Use> uses = usual_uses({nest});
    const Names read_here = read_by(uses);
    for (const Use& use : uses) {
      const Buffer& buffer = buffers.at(use.access.buffer);
      if (!use.writes || read_here.contains(buffer.name) || !is_large(player, buffer)) continue;
      const bool is_final = program.parameter(buffer.name) && !read.contains(buffer.name);
      const bool is_sure = outlasts_caches(player, buffer);
      if (!(is_sure || (is_final && pressure >= 0.25)) || !writes_whole_lines(player, use, buffer))
        continue;
      // Near the cache's size, it depends on who else is using the cache.
      const double other_cost = pressure < 1.5 && !is_sure ? 1.05 : 1.4;
      if (player.choose_whether("stream " + statement_of(use), is_sure || overflows_caches(player),
                                other_cost)) {
        player.attempt(moves::stream(statement_of(use)));
      }
    }
  }
}

/// The last loop around both uses, if each has more loops inside it.
std::optional<Range> common_loop(const Use& a, const Use& b) {
  const auto differing = std::ranges::mismatch(a.ranges, b.ranges).in1;
  if (differing == a.ranges.begin() || differing == a.ranges.end()) return std::nullopt;
  return *(differing - 1);
}

/// Places the prefetches of one input.
class Fetcher {
 public:
  Fetcher(Player& player, const Buffer& input, const std::vector<Overlap>& overlaps)
      : player_(player),
        input_(input),
        overlaps_(overlaps),
        reads_(uses_of(input.name, player.program().body)) {}

  void run() {
    for (auto first = reads_.begin(); first != reads_.end();) {
      const auto rest = std::find_if(first + 1, reads_.end(), [&](const Use& later) {
        return later.ranges != first->ranges && !rows_of(*first, later);
      });
      fetch_for({first, rest});
      first = rest;
    }
  }

 private:
  /// The bytes by which one step of a loop moves a read.
  double step_of(const Use& use, const std::string& loop) const {
    const auto stride = stride_of(flat_offset(use.access.subscripts, input_.shape), loop);
    return player_.likely(stride.value_or(0)) * byte_size(input_.type);
  }

  /// The loop over rows, if the later read finds the first one's row still in a near cache.
  std::optional<Range> rows_of(const Use& first, const Use& later) const {
    const auto rows = common_loop(first, later);
    const double bytes = rows ? step_of(later, rows->name) : 0;
    const bool is_near = bytes > 0 && bytes <= static_cast<double>(player_.target().l2_bytes) / 4;
    return is_near ? rows : std::nullopt;
  }

  bool can_fetch_in(const Use& use) const {
    return use.stmt.as<Assign>() && vector_loop_of(player_, use);
  }

  /// `reads` bring the same data into cache once.
  void fetch_for(std::span<const Use> reads) {
    const Use& first = reads.front();
    const auto is_later_pass = [&](const Use& use) { return use.ranges != first.ranges; };
    const auto second = std::ranges::find_if(reads, is_later_pass);
    if (second != reads.end()) {
      fetch_next_rows(first, *second);
    } else if (std::ranges::count(reads, first.access, &Use::access) == std::ssize(reads)) {
      fetch_along_stream(first);
    }
  }

  /// The first pass over a row would wait for memory, so the second fetches the rows to come.
  void fetch_next_rows(const Use& first, const Use& second) {
    if (!can_fetch_in(second)) return;
    const bool is_put_off =
        std::ranges::count(overlaps_, statement_of(second), &Overlap::store) > 0;
    const Use& pass = is_put_off ? first : second;
    const std::string rows = rows_of(first, second)->name;
    const double row_bytes = step_of(second, rows);
    std::vector<Alternative> distances;
    for (const std::int64_t bytes : {kRowBytesAhead, kRowBytesAhead / 2, kRowBytesAhead * 2}) {
      const double count = std::ceil(static_cast<double>(bytes) / row_bytes);
      const std::string distance = std::to_string(static_cast<std::int64_t>(count));
      if (std::ranges::count(distances, distance, &Alternative::value) == 0) {
        distances.push_back({distance, distances.empty() ? 1 : 1.03});
      }
    }
    distances.push_back({"0", 1.3});
    if (can_fetch_in(pass)) fetch(pass, rows, distances);
  }

  /// The processor's own prefetcher starts afresh on each page. Helping it gains a tenth on some
  /// processors and loses as much on others, so this is left to a search.
  void fetch_along_stream(const Use& use) {
    if (!can_fetch_in(use) || cache_pressure(player_) < 0.25 || player_.has_guessed_shape(input_))
      return;
    const Loop loop = *vector_loop_of(player_, use);
    const int element = byte_size(input_.type);
    if (loop.range != use.ranges.back() || step_of(use, loop.range.name) != element ||
        !reads_once_in_order(use)) {
      return;
    }
    const std::string near = std::to_string(kStreamBytesAhead / element);
    const std::string nearer = std::to_string(kStreamBytesAhead / element / 4);
    fetch(use, loop.range.name, {{"0"}, {near}, {nearer}});
  }

  /// Whether a stream goes on past the distance of a prefetch, and no loop repeats it.
  bool reads_once_in_order(const Use& use) const {
    double run = byte_size(input_.type);
    bool is_unbroken = true;
    for (std::size_t depth = use.ranges.size(); depth-- > 0;) {
      const Range& range = use.ranges[depth];
      const double step = step_of(use, range.name);
      if (step == 0 || player_.loop(range.name).marks.interleave > 1) return false;
      is_unbroken = is_unbroken && step == run;
      if (is_unbroken) run *= player_.likely_extent(range, use.ranges);
    }
    return run >= 8 * kStreamBytesAhead;
  }

  /// A distance of 0 stands for no prefetch.
  void fetch(const Use& use, const std::string& loop, const std::vector<Alternative>& distances) {
    const std::string key = fmt::format("fetch {} {}", input_.name, statement_of(use));
    const std::string distance = player_.choose(key, distances);
    if (distance != "0")
      player_.attempt(moves::prefetch(statement_of(use), input_.name, loop, std::stoll(distance)));
  }

  Player& player_;
  const Buffer& input_;
  const std::vector<Overlap>& overlaps_;
  const std::vector<Use> reads_;
};

}  // namespace

void manage_traffic(Player& player) {
  stream_stores(player);
  const std::vector<Overlap> overlaps = plan_overlaps(player);
  for (const Parameter& parameter : std::vector(player.program().parameters)) {
    const Buffer& buffer = parameter.buffer;
    if (parameter.role == Role::Input &&
        (player.has_guessed_shape(buffer) || is_large(player, buffer))) {
      Fetcher(player, buffer, overlaps).run();
    }
  }
  for (const Overlap& overlap : overlaps) {
    player.attempt_all([&] { play_overlap(player, overlap); });
  }
}

}  // namespace dojo::expert
